"""Augmentation of whole batches, on the training device.

Each maps RGB from 0 to 1 (batch, 3, height, width), labels (batch, height, width) and a generator to new
images and labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from mmpolyp.engine.randomness import step_rng
from mmpolyp.ops.blur import blur, per_frame
from mmpolyp.ops.colour import exchange_colour
from mmpolyp.ops.logits import resize
from mmpolyp.ops.warp import random_matrices, warp
from mmpolyp.registry import MODELS

Batch = tuple[Tensor, Tensor]


@MODELS.register_module()
@dataclass
class ColourExchange:
    """With probability `prob`, a frame takes the LAB mean and deviation of another frame of its batch."""

    prob: float = 1.0

    def __call__(self, images: Tensor, labels: Tensor, rng: np.random.Generator) -> Batch:
        own = np.arange(len(images))
        donors = np.where(rng.random(len(images)) < self.prob, np.roll(own, 1), own)  # batches are shuffled
        return exchange_colour(images, torch.as_tensor(donors).to(images.device, non_blocking=True)), labels


@MODELS.register_module()
@dataclass
class FlipAndTurn:
    """Each flip, and a turn by a random number of quarters, with probability `prob`. Oblong frames turn by halves."""

    prob: float = 0.5

    def __call__(self, images: Tensor, labels: Tensor, rng: np.random.Generator) -> Batch:
        is_square = images.shape[-1] == images.shape[-2]
        moved = []
        for pair in zip(images, labels, strict=True):
            axes = [axis for axis in (-2, -1) if rng.random() < self.prob]
            quarters = int(rng.choice(range(0, 4, 1 if is_square else 2))) if rng.random() < self.prob else 0
            moved.append([maps.flip(axes).rot90(quarters, (-2, -1)) for maps in pair])
        return torch.stack([image for image, _ in moved]), torch.stack([label for _, label in moved])


@MODELS.register_module()
@dataclass
class MultiScale:
    """Resizes the batch to one of the heights `sizes`, the same in every process.

    Labels keep their size and so lose no stroke: mmseg's heads resize their logits to the labels.
    """

    sizes: Sequence[int] = (256, 288, 320, 352)
    probs: Sequence[float] | None = None

    def __call__(self, images: Tensor, labels: Tensor, rng: np.random.Generator) -> Batch:
        height, width = images.shape[2:]
        size = int(step_rng("multi-scale").choice(self.sizes, p=self.probs))
        return resize(images, (size, round(size * width / height)), align_corners=False), labels


@MODELS.register_module()
@dataclass
class RotateAndZoom:
    """Rotates by up to `degrees`, zooms in or out by up to `zoom` times, and shifts by up to `shift` of the side.

    This is not among SANet's augmentations. What comes into view is black, and unlabelled unless
    `outside_is_background`, which suits masks and would swamp strokes.
    """

    degrees: float = 180.0
    zoom: float = 1.35
    shift: float = 0.075
    outside_is_background: bool = False

    def __call__(self, images: Tensor, labels: Tensor, rng: np.random.Generator) -> Batch:
        matrices = random_matrices(rng, images, self.degrees, self.zoom, self.shift)
        return warp(images, labels, matrices, outside_is_background=self.outside_is_background)


@MODELS.register_module()
@dataclass
class ScopeJitter:
    """What differs between endoscopes, for a share `prob` of the frames.

    Args:
        strength: Brightness, contrast, gamma and saturation each change by up to 1 + `strength` times, and each
            colour's gain by a third of that.
        softness: The deviation of the widest blur, as a share of the frame's side. Half of the frames are sharpened.
    """

    prob: float = 0.8
    strength: float = 0.4
    softness: float = 0.005

    def __call__(self, images: Tensor, labels: Tensor, rng: np.random.Generator) -> Batch:
        count = len(images)
        draws = rng.uniform(-1, 1, (8, count)) * (rng.random(count) < self.prob)
        brightness, contrast, gamma, saturation = per_frame((1 + self.strength) ** draws[:4], images)
        gains = torch.cat([*per_frame((1 + self.strength / 3) ** draws[4:7], images)], dim=1)
        blurred = blur(images, self.softness * np.abs(draws[7]))
        images = torch.lerp(images, blurred, per_frame(np.sign(draws[7]), images)).clamp(0, 1) ** gamma
        images = torch.lerp(images.mean(dim=1, keepdim=True), images, saturation)
        images = torch.lerp(images.mean(dim=(1, 2, 3), keepdim=True), images, contrast)
        return (images * brightness * gains).clamp(0, 1), labels
