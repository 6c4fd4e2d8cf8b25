"""Temperature scaling."""

import torch
import torch.nn.functional as F
from torch import Tensor

_TEMPERATURES = torch.logspace(-1, 2, 601)


def fit_temperature(logits: Tensor, labels: Tensor) -> float:
    """The divisor of `logits` (rows, classes) with the least cross-entropy.

    Targets are smoothed by the rule of succession, so that a few rows, all right, do not argue for certainty.
    """
    smoothing = logits.shape[1] / (len(labels) + logits.shape[1])
    losses = [F.cross_entropy(logits / each, labels, label_smoothing=smoothing) for each in _TEMPERATURES]
    return float(_TEMPERATURES[torch.stack(losses).argmin()])
