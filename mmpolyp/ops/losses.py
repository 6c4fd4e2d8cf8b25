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


def mixed_label_loss(logit: Tensor, labels: Tensor, ignore_index: int = 255, dense_share: float = 0.25) -> Tensor:
    """Partial BCE for scribbled frames, BCE + Dice for masked ones, BCE for polyp-free ones. Frames weigh alike.

    One mean over the pixels would let a single mask drown a batch of strokes.
    """
    is_dense = (labels != ignore_index).flatten(1).float().mean(dim=1) > dense_share
    has_outline = is_dense & (labels == 1).flatten(1).any(dim=1)

    def of_frames(chosen: Tensor) -> Tensor:
        return torch.where(chosen[:, None, None], labels, ignore_index)

    sparse, dense = (partial_bce(logit, of_frames(chosen), ignore_index) for chosen in (~is_dense, is_dense))
    # A frame with no label has a Dice loss of 0, so this mean already weighs by frames.
    return torch.lerp(sparse, dense, is_dense.float().mean()) + soft_dice(logit, of_frames(has_outline), ignore_index)
