"""Scoring a checkpoint with a recipe's own test loop."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

from mmengine.config import Config

from mmpolyp.engine.runners import build_runner, join_processes, recipe_errors


def evaluate_checkpoint(cfg: Config, checkpoint: str, work_dir: Path) -> dict[str, float]:
    """`checkpoint` is a `.pth` or a `model.safetensors`."""
    join_processes(cfg)
    with redirect_stdout(sys.stderr):
        runner = build_runner(cfg, work_dir, verbose=True, checkpoint=checkpoint)
        with recipe_errors():
            runner.test_loop  # noqa: B018 (the property builds it)
        return runner.test()
