"""The frames that every case reads, and what the training cases share."""

import os
import platform
import re
import shutil
from pathlib import Path
from typing import Any

import torch
from interleaving import Lap
from mmengine.config import ConfigDict
from mmengine.device import get_device
from mmengine.hooks import Hook
from mmengine.registry import MODELS, init_default_scope
from mmengine.runner import Runner

from mmpolyp.data.parallel import usable_cores
from mmpolyp.data.phantoms import write_phantoms
from mmpolyp.engine.model_file import save_model
from mmpolyp.engine.precision import has_fast_bf16
from mmpolyp.engine.recipes import is_classification, load_recipe

FRAMES = 256
DEVICE = get_device()
ON_CPU = DEVICE == "cpu"
BATCH_SIZE = 8 if ON_CPU else 16
MEAN, STD = [123.675, 116.28, 103.53], [58.395, 57.12, 57.375]


def prepare(folder: Path, lap: Lap) -> dict[str, Any]:
    """Fills `folder/frames` with images and scribbles."""
    if real := os.environ.get("MMPOLYP_TEST_DATA"):
        for part in ("images", "scribbles"):
            (folder / "frames" / part).mkdir(parents=True)
            for path in sorted(Path(real, "polyps/train", part).iterdir())[::5][:FRAMES]:
                shutil.copyfile(path, folder / "frames" / part / path.name)
    else:
        write_phantoms(folder / "frames", FRAMES, seed=0, size=384, labels=("scribbles",))
    return {
        "data": "real frames" if real else "simulated phantom frames, as MMPOLYP_TEST_DATA is not set",
        "device": _cpu_name() if ON_CPU else torch.cuda.get_device_name(),
        "cores": usable_cores(),
        "bf16": has_fast_bf16(DEVICE),
        "torch": str(torch.__version__),
    }


def _cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    named = info.exists() and re.search(r"model name\s*: (.*)", info.read_text())
    return f"{named[1] if named else platform.processor()}, {torch.backends.cpu.get_cpu_capability()}"


def frames(folder: Path) -> list[Path]:
    return sorted((folder / "frames/images").iterdir())


def write_untrained(recipe: str, folder: Path) -> Path:
    """A recipe's model file, with random weights."""
    cfg = load_recipe(recipe)
    if is_classification(cfg):
        from mmpolyp.cls import stages

        config = stages.inference_config(cfg, "student", ["adenomas", "hyperplastic_lesions"])
    else:
        from mmpolyp.seg import plain

        config = plain.inference_config(cfg)
    init_default_scope(cfg.default_scope)
    save_model(folder / "model.safetensors", MODELS.build(ConfigDict(config["model"])).state_dict(), config)
    return folder


class LapHook(Hook):
    priority = "LOWEST"

    def __init__(self, lap: Lap, steps: int) -> None:
        self.lap, self.steps = lap, steps

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        if self.every_n_train_iters(runner, self.steps):
            self.lap(self.steps * BATCH_SIZE)
