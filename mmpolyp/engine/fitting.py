"""Training with the stock runner, to the end."""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path

from mmengine.config import Config
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor

from mmpolyp.console import notify
from mmpolyp.engine.checkpoints import latest_checkpoint
from mmpolyp.engine.runners import build_runner, recipe_errors
from mmpolyp.engine.wrappers import unwrapped


@dataclass
class Fitted:
    weights: dict[str, Tensor]
    metrics: dict[str, float]
    """Of these weights on the validation set, if there is one."""


class _LastMetrics(Hook):
    def __init__(self) -> None:
        self.metrics: dict[str, float] = {}

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float] | None = None) -> None:
        self.metrics = metrics or {}


def fit(cfg: Config, work_dir: Path, verbose: bool = False) -> Fitted:
    """Train, going on from the last checkpoint in `work_dir` if there is one."""
    checkpoint = latest_checkpoint(work_dir)
    with redirect_stdout(sys.stderr):
        runner = build_runner(cfg, work_dir, verbose, checkpoint or cfg.get("load_from"), resume=bool(checkpoint))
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
        final = {"meta": {}, "state_dict": unwrapped(runner.model).state_dict()}
        runner.call_hook("before_save_checkpoint", checkpoint=final)  # EMAHook puts its average in here
    return Fitted(final["state_dict"], last.metrics)
