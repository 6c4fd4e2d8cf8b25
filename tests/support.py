"""Helpers that tests of several packages share."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from PIL import Image

REPOSITORY = Path(__file__).parents[1]


def sized(size):
    """Options that set a shipped recipe's frame size."""
    return [
        f"train_dataloader.dataset.pipeline.0.transforms.2.size={size}",
        f"val_dataloader.dataset.pipeline.1.size={size}",
        f"test_dataloader.dataset.pipeline.1.size={size}",
        f"test_pipeline.1.size={size}",
    ]


def steps(count, checkpoint_every=None):
    return [
        f"train_cfg.max_iters={count}",
        f"train_cfg.val_interval={count}",
        f"default_hooks.checkpoint.interval={checkpoint_every or count}",
    ]


QUICK = [*sized(64), "train_dataloader.batch_size=2", "train_dataloader.num_workers=0"]


def save(path, pixels, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(path, **options)
    return path


def noise(height=24, width=32, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def strokes(unlabelled=0, background=127, polyp=255, height=24, width=32):
    values = np.full((height, width), unlabelled, np.uint8)
    values[4, 2:12], values[15, 10:25] = background, polyp
    return values


def add_frame(root, name, scribble=None, mask=None, suffix=".png"):
    save(root / "images" / f"{name}{suffix}", noise())
    for folder, values in (("scribbles", scribble), ("masks", mask)):
        if values is not None:
            save(root / folder / f"{name}.png", values)


def python(*arguments, check=True, **options):
    done = subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
    assert not check or done.returncode == 0, done.stderr[-3000:]
    return done


def torchrun(*arguments):
    return python("-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2", *arguments)


def weights(path):
    return safetensors.torch.load_file(path)


def same_weights(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[key], second[key]) for key in first)
