"""ScribblePolyp's alignments: losses that reach the pixels which no stroke labels.

An alignment is any registered module that maps a `ForwardPass` to a scalar loss. If it has a method `attach`, that is
called once with the segmentor.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmpolyp.ops.affinity import affinity_loss
from mmpolyp.ops.logits import resize
from mmpolyp.registry import MODELS


@dataclass(frozen=True)
class ForwardPass:
    """One training step, as an alignment sees it. Logits are the polyp's, (batch, 1, height, width)."""

    images: Tensor
    """Normalised and augmented."""
    features: Sequence[Tensor]
    """The backbone's outputs."""
    logit: Tensor
    """At the head's resolution."""
    predict: Callable[[Tensor], Tensor]
    """Runs the network on other images, and gives their logit at the head's resolution."""
    rng: np.random.Generator
    """The same in every process, and after resuming."""
    align_corners: bool
    samples: Sequence[Any] = ()
    """The batch's `SegDataSample`s."""
    model: Any = None
    """The segmentor."""

    def labels(self, field: str = "gt_sem_seg") -> Tensor:
        """(batch, height, width) of 0, 1 and 255."""
        return torch.cat([sample.get(field).data for sample in self.samples])

    def at_labels(self, logit: Tensor) -> Tensor:
        """A logit map in the shape of the labels."""
        return resize(logit, self.samples[0].gt_sem_seg.shape, self.align_corners)[:, 0]

    def probability(self, logit: Tensor, size: tuple[int, ...] | None = None) -> Tensor:
        """A logit map as probabilities at `size`, by default the images' size."""
        return resize(logit, size or self.images.shape[2:], self.align_corners).sigmoid()


@MODELS.register_module()
class ScaleAlignment(nn.Module):
    """MSE between the predictions at two sizes. Gradients flow into both.

    Args:
        sizes: The heights from which the second is drawn, leaving out the batch's own.
    """

    loss_name = "loss_scale"

    def __init__(self, sizes: Sequence[int] = (256, 288, 320, 352, 384, 416, 448), loss_weight: float = 1.0) -> None:
        super().__init__()
        self.sizes = sizes
        self.loss_weight = loss_weight

    def forward(self, step: ForwardPass) -> Tensor:
        height, width = step.images.shape[2:]
        size = int(step.rng.choice([size for size in self.sizes if size != height] or self.sizes))
        rescaled = step.predict(resize(step.images, (size, round(size * width / height)), step.align_corners))
        return self.loss_weight * F.mse_loss(step.probability(rescaled), step.probability(step.logit))


@MODELS.register_module()
class LocalGlobalAlignment(nn.Module):
    """MSE between the prediction on a random square crop and that part of the whole, which is detached.

    Args:
        sizes: The crop's side is drawn from those that are smaller than the batch; with none, it is half of it.
    """

    loss_name = "loss_local_global"

    def __init__(self, sizes: Sequence[int] = (192, 224, 256, 288), loss_weight: float = 1.0) -> None:
        super().__init__()
        self.sizes = sizes
        self.loss_weight = loss_weight

    def forward(self, step: ForwardPass) -> Tensor:
        shape = step.images.shape[2:]
        size = int(step.rng.choice([size for size in self.sizes if size < min(shape)] or [min(shape) // 2]))
        top, left = (int(step.rng.integers(extent - size + 1)) for extent in shape)
        window = (..., slice(top, top + size), slice(left, left + size))
        local = step.probability(step.predict(step.images[window]), (size, size))
        return self.loss_weight * F.mse_loss(local, step.probability(step.logit.detach())[window])


@MODELS.register_module()
class AffinityAlignment(nn.Module):
    """MSE between the prediction and its propagation through the affinities of several feature levels.

    Args:
        in_index: The backbone's levels, in the order in which they are applied.
        max_grid: The longest side of the grid. Memory grows with its fourth power.
    """

    loss_name = "loss_affinity"

    def __init__(self, in_index: Sequence[int] = (-3, -2, -1), max_grid: int = 44, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.in_index = in_index
        self.max_grid = max_grid
        self.loss_weight = loss_weight

    def forward(self, step: ForwardPass) -> Tensor:
        return self.loss(step.logit, step.features, step.align_corners)

    def loss(self, logit: Tensor, features: Sequence[Tensor], align_corners: bool) -> Tensor:
        levels = [features[index] for index in self.in_index]
        return self.loss_weight * affinity_loss(logit, levels, self.max_grid, align_corners)
