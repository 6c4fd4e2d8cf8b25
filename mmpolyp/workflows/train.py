"""One training run, from a recipe to a model file."""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.dist import barrier, is_main_process
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmpolyp.console import notify
from mmpolyp.engine.checkpoints import latest_checkpoint
from mmpolyp.engine.model_file import FILE_NAME, save_model
from mmpolyp.engine.runners import bare_model, build_runner, join_processes, recipe_errors
from mmpolyp.engine.work_dir import holds_run, occupied, record_split, refuse_overwriting
from mmpolyp.errors import UserError
from mmpolyp.seg.plain import inference_config, inference_weights
from mmpolyp.workflows.sources import check_data


@dataclass
class TrainedModel:
    path: Path
    metrics: dict[str, float] = field(default_factory=dict)
    """Of the final weights on the validation set. Empty without one, or if the run had finished before."""


class _LastMetrics(Hook):
    def __init__(self) -> None:
        self.metrics: dict[str, float] = {}

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float] | None = None) -> None:
        self.metrics = metrics or {}


def train(
    cfg: Config, work_dir: Path, resume: bool = False, verbose: bool = False, announce_data: bool = True
) -> TrainedModel:
    """Check the data, train with the stock runner, and leave `work_dir/model.safetensors`."""
    refuse_overwriting(work_dir, resume)
    model_path = work_dir / FILE_NAME
    checkpoint = latest_checkpoint(work_dir) if resume else None
    if checkpoint is None and model_path.is_file():
        notify(f"The run in {work_dir} has finished, and has no checkpoint to go on from.")
        return TrainedModel(model_path)
    if checkpoint is None and any(work_dir.glob("stage*")) and holds_run(work_dir):
        raise UserError(f"{work_dir} holds a self-training run. Continue it with `mmpolyp selftrain --resume`.")
    model_config = inference_config(cfg)
    join_processes(cfg)
    sets = check_data(cfg, announce_data)

    with occupied(work_dir), redirect_stdout(sys.stderr):
        record_split(work_dir, sets)
        start = checkpoint or cfg.get("load_from")
        runner = build_runner(cfg, work_dir, verbose, start, resume=bool(checkpoint))
        if checkpoint:
            notify(f"Resuming from {checkpoint}")
        last = _LastMetrics()
        runner.register_hook(last)
        with recipe_errors():
            runner.train_loop, runner.val_loop  # noqa: B018 (the properties build them)
            runner.optim_wrapper = runner.build_optim_wrapper(runner.optim_wrapper)
        runner.train()
        if not last.metrics and runner.val_loop:  # resumed after its last step
            runner.val_loop.run()
        _export(runner, model_path, model_config)
    return TrainedModel(model_path, last.metrics)


def _export(runner: Runner, path: Path, config: dict[str, Any]) -> None:
    if is_main_process():
        checkpoint = {"meta": {}, "state_dict": bare_model(runner).state_dict()}
        runner.call_hook("before_save_checkpoint", checkpoint=checkpoint)  # EMAHook puts its average in here
        save_model(path, inference_weights(checkpoint["state_dict"]), config)
    barrier()
