"""Affinity propagation: a pixel's probability becomes a mean over the pixels whose features resemble its own."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from mmpolyp.ops.logits import resize


def affinity_loss(logit: Tensor, features: Sequence[Tensor], max_grid: int, align_corners: bool) -> Tensor:
    """MSE between the probabilities and their propagation, on a grid of at most `max_grid` a side."""
    grid = (min(logit.shape[2], max_grid), min(logit.shape[3], max_grid))
    with torch.autocast(logit.device.type, enabled=False):  # 16 bits are too coarse for the products
        probabilities = resize(logit.float(), grid, align_corners).sigmoid()
        return F.mse_loss(probabilities, propagate(probabilities, features, align_corners))


def propagate(probabilities: Tensor, features: Sequence[Tensor], align_corners: bool) -> Tensor:
    """Apply softmax(E E^T / sqrt(channels)) of each level in turn, E being its features on the map's grid."""
    if probabilities.is_cpu and len(probabilities) > 1:  # one frame's matrices stay near the cache; a batch's do not
        frames = zip(*(maps.split(1) for maps in (probabilities, *features)), strict=True)
        again = partial(checkpoint, propagate, use_reentrant=False)  # so only one frame's are held at a time
        return torch.cat([again(own, levels, align_corners) for own, *levels in frames])
    grid = probabilities.shape[2:]
    values = probabilities.flatten(2).mT
    for feature in features:
        values = _similarity(feature.to(values.dtype), grid, align_corners).softmax(dim=-1) @ values
    return values.mT.reshape(probabilities.shape)


def _similarity(feature: Tensor, grid: tuple[int, ...], align_corners: bool) -> Tensor:
    """(batch, cells, cells). Resizing is linear, so a coarse level is multiplied first and resized after."""
    if feature.shape[2:].numel() >= grid[0] * grid[1]:
        feature = resize(feature, grid, align_corners)
    own_grid = feature.shape[2:]
    embeddings = feature.flatten(2) * feature.shape[1] ** -0.25
    products = _Products.apply(embeddings)
    if own_grid == grid:
        return products
    for _ in range(2):  # once for each side of the symmetric matrix, as a channels-last image, which is fast
        image = products.mT.contiguous().unflatten(1, own_grid).permute(0, 3, 1, 2)
        products = resize(image, grid, align_corners).permute(0, 2, 3, 1).flatten(1, 2)
    return products


class _Products(torch.autograd.Function):
    """E^T E. Autograd would multiply once for each factor, where symmetry needs one product."""

    @staticmethod
    def forward(context: Any, embeddings: Tensor) -> Tensor:
        context.save_for_backward(embeddings)
        return embeddings.mT @ embeddings

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> Tensor:
        return context.saved_tensors[0] @ (gradient + gradient.mT)
