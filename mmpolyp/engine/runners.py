"""Setting up the stock runner for the machine at hand."""

import io
import logging
import os
import sys
import uuid
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

import torch
from mmengine.config import Config
from mmengine.device import get_device
from mmengine.dist import init_dist, is_distributed
from mmengine.logging import MMLogger
from mmengine.runner import Runner

from mmpolyp.engine.checkpoints import read_checkpoint, restricted
from mmpolyp.engine.weights import check_fit, guard_pretrained, weights_of, without_weight_sources
from mmpolyp.engine.wrappers import unwrapped
from mmpolyp.errors import UserError


def join_processes(cfg: Config) -> None:
    """Join the other processes under torchrun or `cfg.launcher`. mmengine's own set-up needs a GPU."""
    if cfg.get("launcher", "none") == "none":
        cfg.launcher = "pytorch" if "TORCHELASTIC_RUN_ID" in os.environ else "none"
    if cfg.launcher == "none":
        return
    if get_device() == "cpu":
        wrapper = {"device_ids": None, "broadcast_buffers": False}
        wrapper["find_unused_parameters"] = cfg.get("find_unused_parameters", False)
        cfg.model_wrapper_cfg = {**wrapper, **(cfg.get("model_wrapper_cfg") or {})}
    if is_distributed():
        return
    if get_device() == "cpu" and cfg.launcher == "pytorch":
        torch.distributed.init_process_group("gloo")
    else:
        init_dist(cfg.launcher, **cfg.get("env_cfg", {}).get("dist_cfg", {}))


@contextmanager
def recipe_errors() -> Iterator[None]:
    """While parts are built from a config, an unknown type or argument is the user's to fix."""
    try:
        yield
    except UserError:
        raise
    except (KeyError, TypeError, ValueError, AssertionError, AttributeError) as error:
        raise UserError(f"The recipe cannot be built: {type(error).__name__}: {error}") from error


def build_runner(
    cfg: Config, work_dir: Path, verbose: bool, checkpoint: str | Path | None = None, resume: bool = False
) -> Runner:
    """A runner whose weights are known to fit, and load without running code.

    It logs to its file in full, and to stderr in full if `verbose`, else only warnings.
    """
    # Loggers and message hubs are kept by name, so each run needs its own. Given no file name, the
    # runner saves the config under its time stamp, and not over a recipe in the work folder.
    own = {"work_dir": str(work_dir), "experiment_name": f"run{uuid.uuid4().hex[:6]}"}
    start = {"load_from": checkpoint and restricted(checkpoint), "resume": resume}
    cfg = Config({**cfg.to_dict(), **own, **start}, format_python_code=False)  # formatting its log takes seconds
    if loader := cfg.get("train_dataloader"):
        loader.setdefault("pin_memory", get_device() == "cuda")
        loader.setdefault("persistent_workers", bool(loader.get("num_workers")))  # else each epoch empties the caches
    if checkpoint:
        cfg.model = without_weight_sources(cfg.model)
    warnings.filterwarnings("ignore", "Multi-processing start method")  # the runner replaces Python's own default
    with recipe_errors(), redirect_stdout(sys.stderr if verbose else io.StringIO()):
        runner = Runner.from_cfg(cfg)
    if not verbose:
        _quieten(runner.logger)
    model = unwrapped(runner.model)
    guard_pretrained(model)
    if checkpoint:
        check_fit(model, weights_of(read_checkpoint(checkpoint)), checkpoint, "the recipe's model", exact=True)
    return runner


def _quieten(logger: MMLogger) -> None:
    for handler in logger.handlers:
        if type(handler) is logging.StreamHandler:
            handler.setStream(sys.stderr)
            handler.setLevel(max(handler.level, logging.WARNING))
            # mmengine warns of calls that it makes itself.
            handler.addFilter(lambda record: "deprecated in future" not in record.getMessage())
