"""Maps of the polyp's logit."""

import torch
import torch.nn.functional as F
from torch import Tensor


def polyp_logit(logits: Tensor) -> Tensor:
    """(batch, 1, height, width) in fp32, from a one-channel head or a two-class softmax head."""
    channels = logits.shape[1]
    if channels > 2:
        raise ValueError(f"Polyp segmentation needs a head with 1 or 2 output channels, not {channels}.")
    logits = logits.float()
    return logits if channels == 1 else logits[:, 1:] - logits[:, :1]


def resize(maps: Tensor, size: tuple[int, ...], align_corners: bool) -> Tensor:
    if maps.shape[-2:] == size:
        return maps
    return F.interpolate(maps, size, mode="bilinear", align_corners=align_corners)


def correct_probabilities(probabilities: Tensor) -> Tensor:
    """SANet's correction: in each map, divide positive and negative logits by their share of the pixels.

    It sharpens the map and keeps signs, so a mask at threshold 0.5 stays as it is.
    """
    positive = probabilities > 0.5
    share = positive.float().mean(dim=(-2, -1), keepdim=True)
    return torch.sigmoid(probabilities.logit() / torch.where(positive, share, 1 - share))
