"""ScribblePolyp on Res2Net-50 at 352, from random weights, each side on mmengine's runner with its own data loading."""

from pathlib import Path
from typing import Any

import cv2
from cases.common import BATCH_SIZE, DEVICE, ON_CPU, LapHook, frames
from interleaving import ROUNDS, Lap
from mmengine.config import Config
from mmengine.runner import Runner

from mmpolyp.data.encodings import SUNSEG
from mmpolyp.data.labels import read_labels
from mmpolyp.engine.precision import enable_amp, has_fast_bf16
from mmpolyp.engine.recipes import load_recipe
from mmpolyp.engine.runners import build_runner
from mmpolyp.workflows.sources import use_data

STEPS = 2 if ON_CPU else 40
SEED = 8
"""On a CPU it draws each alignment twice in the six timed steps, at sizes near their means."""
LOOP = {"type": "IterBasedTrainLoop", "max_iters": (1 + ROUNDS) * STEPS}


def prepare(folder: Path, lap: Lap) -> dict[str, Any]:
    (folder / "indices").mkdir()
    for path in (folder / "frames/scribbles").iterdir():
        cv2.imwrite(str(folder / "indices" / path.name), read_labels(path, "scribble", SUNSEG))
    work = f"Res2Net-50 at 352, batch {BATCH_SIZE}, {STEPS} steps a round, one alignment a step"
    return {"work": work, "others": ["baseline_amp"] if has_fast_bf16(DEVICE) or not ON_CPU else []}


def baseline(folder: Path, lap: Lap, amp: bool = False) -> None:
    from cases.stock_sanet import NETWORK, RESIZE

    pipeline = [
        {"type": "LoadImageFromFile"},
        {"type": "LoadAnnotations"},
        RESIZE,
        {"type": "RandomFlip", "prob": 0.75, "direction": ["horizontal", "vertical", "diagonal"]},
        {"type": "PhotoMetricDistortion"},
        {"type": "PackSegInputs"},
    ]
    dataset = {
        "type": "BaseSegDataset",
        "data_prefix": {"img_path": str(folder / "frames/images"), "seg_map_path": str(folder / "indices")},
        "img_suffix": frames(folder)[0].suffix,
        "metainfo": {"classes": ("background", "polyp")},
        "pipeline": pipeline,
    }
    loader = {"batch_size": BATCH_SIZE, "num_workers": 2 if ON_CPU else 4, "sampler": {"type": "InfiniteSampler"}}
    optim_wrapper = {"type": "OptimWrapper", "optimizer": {"type": "AdamW", "lr": 1e-4, "weight_decay": 0.01}}
    if amp:
        enable_amp(optim_wrapper)
    recipe = {
        "default_scope": "mmseg",
        "work_dir": str(folder / f"stock-{amp}"),
        "log_level": "ERROR",
        "randomness": {"seed": SEED},
        "model": {"type": "PaperSegmentor", **NETWORK},
        "train_dataloader": {**loader, "dataset": dataset},
        "train_cfg": LOOP,
        "optim_wrapper": optim_wrapper,
        "default_hooks": {"checkpoint": None},
    }
    runner = Runner.from_cfg(Config(recipe))
    runner.register_hook(LapHook(lap, STEPS))
    runner.train()


def baseline_amp(folder: Path, lap: Lap) -> None:
    """mmengine's `--amp` refuses a CPU, which gets bfloat16 autocast in its place."""
    baseline(folder, lap, amp=True)


def product(folder: Path, lap: Lap) -> None:
    cfg = load_recipe("scribblepolyp", ["model.backbone.pretrained=False", f"randomness.seed={SEED}"])
    use_data(cfg, folder / "frames", holdout=0)
    cfg.model.data_preprocessor.batch_augments.pop()  # MultiScale, which would shrink our batches alone
    cfg.train_dataloader.batch_size, cfg.train_cfg = BATCH_SIZE, LOOP
    cfg.val_dataloader = cfg.val_evaluator = cfg.val_cfg = cfg.default_hooks.checkpoint = None
    runner = build_runner(cfg, folder / "train", verbose=False)
    runner.register_hook(LapHook(lap, STEPS))
    runner.train()
