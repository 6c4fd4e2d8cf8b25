"""Affinity propagation as the paper states it."""

from collections.abc import Sequence

import torch.nn.functional as F
from torch import Tensor


def resize(maps: Tensor, size: int) -> Tensor:
    return F.interpolate(maps, (size, size), mode="bilinear", align_corners=True)


def propagate(probabilities: Tensor, features: Sequence[Tensor]) -> Tensor:
    """Resize the features, then softmax(E E^T) P."""
    values = probabilities.flatten(2).mT
    for feature in features:
        embeddings = resize(feature, probabilities.shape[-1]).flatten(2) * feature.shape[1] ** -0.25
        values = (embeddings.mT @ embeddings).softmax(dim=-1) @ values
    return values.mT.reshape(probabilities.shape)
