"""Batch augmentations that make new scenes out of frames with masks, true or model-made."""

from dataclasses import dataclass

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from mmpolyp.ops.blur import blur, per_frame
from mmpolyp.ops.warp import random_matrices, sample_affine
from mmpolyp.registry import MODELS
from mmpolyp.seg.augments import Batch

_COARSE, _WINDOWS = 32, 12


@MODELS.register_module()
@dataclass
class CopyPaste:
    """With probability `prob`, a frame also gets another's polyps, turned and shrunk by up to `shrink` times."""

    prob: float = 0.3
    shrink: float = 3.0

    def __call__(self, images: Tensor, labels: Tensor, rng: np.random.Generator) -> Batch:
        if not (count := len(rows := _rows(rng.random(len(images)) < self.prob, images))):
            return images, labels
        donors, polyps = images[rows - 1], (labels[rows - 1] == 1)[:, None].to(images)
        matrices = random_matrices(rng, donors, shift=0.2) * per_frame(self.shrink ** rng.random(count), images)[:, 0]
        layers = torch.cat([donors, polyps, blur(polyps, np.full(count, 0.015))], dim=1)
        pasted, polyps, soft = sample_affine(layers, matrices).split([3, 1, 1], dim=1)
        # The seam lies in the mucosa around the polyp, so that its outline is its own.
        is_lit = images[rows].amax(dim=1, keepdim=True) > 0.1
        scenes = torch.lerp(images[rows], pasted, (2 * soft).clamp(max=1) * is_lit)
        marked = torch.where(((polyps > 0.5) & is_lit)[:, 0], 1, labels[rows])
        return images.index_copy(0, rows, scenes), labels.index_copy(0, rows, marked)


@MODELS.register_module()
@dataclass
class PolypFreeViews:
    """Negatives for a set in which every frame has a polyp. Each argument is a share of the frames.

    Args:
        crops: Become a window of 35 to 65% of their side that is clear of polyps, if they have one.
        blurred: Become too blurred to judge, with a deviation of 2 to 10% of their side.
        blank: Become black, white or one colour, with noise.
    """

    crops: float = 0.15
    blurred: float = 0.03
    blank: float = 0.02

    def __call__(self, images: Tensor, labels: Tensor, rng: np.random.Generator) -> Batch:
        kinds = np.searchsorted(np.cumsum([self.crops, self.blurred, self.blank]), rng.random(len(images)))
        crops, blurred, blank = (_rows(kinds == kind, images) for kind in range(3))
        views, kept = images.clone(), labels.index_fill(0, torch.cat([blurred, blank]), 0)
        if len(crops):
            windows, is_clear = _clearest_windows(labels[crops], rng)
            views[crops] = torch.where(is_clear.view(-1, 1, 1, 1), sample_affine(images[crops], windows), images[crops])
            kept[crops] = torch.where(is_clear.view(-1, 1, 1), 0, labels[crops])
        views[blurred] = blur(images[blurred], 0.02 * 5 ** rng.random(len(blurred)))
        views[blank] = _blanks(images[blank], rng)
        return views, kept


def _rows(is_chosen: np.ndarray, images: Tensor) -> Tensor:
    """Chosen on the host, so that the other frames cost nothing and the device is not waited for."""
    return torch.as_tensor(np.flatnonzero(is_chosen)).to(images.device, non_blocking=True)


def _clearest_windows(labels: Tensor, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """For each frame, the affine matrix of one of several random windows, and whether it is all background."""
    taken = F.max_pool2d(F.adaptive_max_pool2d((labels != 0)[:, None].float(), _COARSE), 3, stride=1, padding=1)
    side = rng.uniform(0.35, 0.65, (len(labels), _WINDOWS))
    x, y = rng.uniform(-1, 1, (2, *side.shape)) * (1 - side)
    windows = torch.as_tensor(np.stack([side, 0 * side, x, 0 * side, side, y], axis=-1)).to(taken, non_blocking=True)
    inside = sample_affine(taken.repeat_interleave(_WINDOWS, 0, output_size=side.size), windows.view(-1, 2, 3))
    least, best = inside.view(*side.shape, -1).sum(dim=2).min(dim=1)
    return windows.take_along_dim(best[:, None, None], dim=1).view(-1, 2, 3), least == 0


def _blanks(images: Tensor, rng: np.random.Generator) -> Tensor:
    count = len(images)
    colours = rng.random((3, count))
    colours = np.choose(rng.integers(3, size=count), [colours, 0 * colours, 1 + 0 * colours])
    noise = per_frame(rng.uniform(-0.05, 0.1, count).clip(0), images) * torch.randn_like(images)
    return (torch.cat([*per_frame(colours, images)], dim=1) + noise).clamp(0, 1)
