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
        count = len(images)
        polyps = (labels == 1)[:, None].to(images) * per_frame(rng.random(count) < self.prob, images)
        matrices = random_matrices(rng, images, shift=0.2) * per_frame(self.shrink ** rng.random(count), images)[:, 0]
        layers = torch.cat([images, polyps, blur(polyps, np.full(count, 0.015))], dim=1)
        pasted, polyps, soft = sample_affine(layers, matrices).roll(1, 0).split([3, 1, 1], dim=1)
        # The seam lies in the mucosa around the polyp, so that its outline is its own.
        is_lit = images.amax(dim=1, keepdim=True) > 0.1
        opacity = (2 * soft).clamp(max=1) * is_lit
        return torch.lerp(images, pasted, opacity), torch.where(((polyps > 0.5) & is_lit)[:, 0], 1, labels)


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
        count = len(images)
        kinds = np.searchsorted(np.cumsum([self.crops, self.blurred, self.blank]), rng.random(count))
        is_crop, is_blurred, is_blank = per_frame(kinds == np.arange(3)[:, None], images) > 0
        windows, is_clear = _clearest_windows(labels, rng)
        is_crop = is_crop & is_clear.view(-1, 1, 1, 1)
        views = torch.where(is_crop, sample_affine(images, windows), images)
        views = torch.where(is_blurred, blur(images, 0.02 * 5 ** rng.random(count)), views)
        views = torch.where(is_blank, _blanks(images, rng), views)
        return views, torch.where((is_crop | is_blurred | is_blank)[:, 0], 0, labels)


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
