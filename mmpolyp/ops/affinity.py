"""Affinity propagation: a pixel's probability becomes a mean over the pixels whose features resemble its own."""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

from mmpolyp.ops.logits import resize


def affinity_loss(logit: Tensor, features: Sequence[Tensor], max_grid: int, align_corners: bool) -> Tensor:
    """MSE between the probabilities and their propagation, on a grid of at most `max_grid` a side."""
    grid = (min(logit.shape[2], max_grid), min(logit.shape[3], max_grid))
    with torch.autocast(logit.device.type, enabled=False):  # 16 bits are too coarse for the products
        probabilities = resize(logit.float(), grid, align_corners).sigmoid()
        return F.mse_loss(probabilities, propagate(probabilities, features, align_corners))


def propagate(probabilities: Tensor, features: Sequence[Tensor], align_corners: bool) -> Tensor:
    """Apply softmax(E E^T / sqrt(channels)) of each level in turn, E being its features on the map's grid."""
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
    products = embeddings.mT @ embeddings
    if own_grid == grid:
        return products
    # Once for each side of the symmetric matrix. The transposed view is channels-last, which is fast.
    for _ in range(2):
        products = resize(products.mT.unflatten(2, own_grid), grid, align_corners).flatten(2)
    return products
