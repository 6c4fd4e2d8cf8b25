"""Scoring a checkpoint with a recipe's own test loop."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from mmengine.config import Config

from mmpolyp.engine.recipes import is_classification
from mmpolyp.engine.runners import build_runner, join_processes, recipe_errors
from mmpolyp.errors import UserError


def evaluate_checkpoint(cfg: Config, checkpoint: str, work_dir: Path) -> dict[str, float]:
    """`checkpoint` is a `.pth` or a `model.safetensors`."""
    if is_classification(cfg):
        raise UserError("A classifier is scored by `mmpolyp test --model model.safetensors --data PAIRS.csv`.")
    join_processes(cfg)
    with redirect_stdout(sys.stderr):
        runner = build_runner(cfg, work_dir, verbose=True, checkpoint=checkpoint)
        with recipe_errors():
            runner.test_loop  # noqa: B018 (the property builds it)
        return runner.test()
