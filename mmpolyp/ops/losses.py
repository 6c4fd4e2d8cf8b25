"""Losses on a polyp logit (batch, height, width) and labels of 0, 1 and `ignore_index`."""

import torch
import torch.nn.functional as F
from torch import Tensor


def partial_bce(logit: Tensor, labels: Tensor, ignore_index: int = 255, weight: Tensor | None = None) -> Tensor:
    """Binary cross-entropy, averaged over the batch's labelled pixels. With none it is 0."""
    labelled = labels != ignore_index
    logit = torch.where(labelled, logit, 0)  # not even an infinite logit elsewhere reaches the loss
    losses = F.binary_cross_entropy_with_logits(logit, (labels == 1).to(logit.dtype), weight, reduction="none")
    return (losses * labelled).sum() / labelled.sum().clamp(min=1)


def soft_dice(logit: Tensor, labels: Tensor, ignore_index: int = 255, smooth: float = 1.0) -> Tensor:
    """1 - Dice of each image's labelled pixels, averaged over the images."""
    probability = torch.where(labels != ignore_index, logit.sigmoid(), 0).flatten(1)
    polyp = (labels == 1).flatten(1)
    overlap = (probability * polyp).sum(dim=1)
    return (1 - (2 * overlap + smooth) / (probability.sum(dim=1) + polyp.sum(dim=1) + smooth)).mean()
