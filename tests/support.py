"""Helpers that tests of several packages share. As a script, it is the command line with the hooks below."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from PIL import Image

from mmpolyp.cli import main

REPOSITORY = Path(__file__).parents[1]

PAPER_LOSSES = REPOSITORY / "projects/white_light/cpu/paper_losses.py"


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


def torchrun(*arguments, check=True):
    return python("-m", "torch.distributed.run", "--standalone", "--nproc-per-node=2", *arguments, check=check)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def weights(path):
    return safetensors.torch.load_file(path)


def same_weights(first, second):
    return first.keys() == second.keys() and all(torch.equal(first[key], second[key]) for key in first)


TINY_CLASSIFIER = [
    "model.backbone.model_name=resnet10t",
    "model.backbone.pretrained=False",
    "model.backbone.channels=[8,8,16,16]",
    "model.head.in_channels=16",
    "train_dataloader.dataset.pipeline.0.transforms.1.size=48",
    "test_pipeline.1.size=48",
    "train_dataloader.batch_size=8",
    "train_cfg.max_epochs=1",
    "optim_wrapper.optimizer.lr=0.02",
]


def write_pairs(root, patients=10, frames=2, classes=("adenoma", "hyperplastic"), shuffle_labels=False):
    """A lesion a patient. One channel's brightness shows the class: faintly to the student, clearly to the teacher."""
    rng = np.random.default_rng(0)
    truths = np.arange(patients) % len(classes)
    labels = rng.permutation(truths) if shuffle_labels else truths
    rows = ["lesion,label,patient,student_image,teacher_image"]
    for patient, (truth, label) in enumerate(zip(truths, labels, strict=True)):
        look = rng.normal(100, 12, 3)  # what a leak between folds would recognise
        for frame in range(frames):
            for modality, contrast in (("wl", 50), ("nbi", 110)):
                pixels = look + contrast * np.eye(3)[truth] + rng.normal(0, 10, (40, 40, 3))
                save(root / f"{modality}/{patient}-{frame}.png", pixels.clip(0, 255).astype(np.uint8))
            rows.append(f"L{patient},{classes[label]},P{patient},wl/{patient}-{frame}.png,nbi/{patient}-{frame}.png")
    (root / "pairs.csv").write_text("\n".join(rows) + "\n")
    return root / "pairs.csv"


@HOOKS.register_module()
class InterruptHook(Hook):
    def __init__(self, step):
        self.step = step

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if runner.iter == self.step:
            raise OSError("interrupted")


def interrupt_at(step):
    return ["default_hooks.stop.type=InterruptHook", f"default_hooks.stop.step={step}"]


@HOOKS.register_module()
class SaveEachRank(Hook):
    def __init__(self):
        self.losses = set()

    def after_train_iter(self, runner, batch_idx, data_batch=None, outputs=None):
        self.losses.update(outputs)

    def after_train(self, runner):
        torch.save((runner.model.state_dict(), sorted(self.losses)), f"{runner.work_dir}/rank{runner.rank}.pt")


if __name__ == "__main__":
    sys.exit(main())
