"""The gated CRF loss (Obukhov et al., 2019): near pixels of like colour should agree."""

import itertools
import math

import torch
from torch import Tensor


def gated_crf(probability: Tensor, colours: Tensor, radius: int, sigma_pixels: float, sigma_colour: float) -> Tensor:
    """mean_i sum_j K_ij (1 - p_i . p_j) over the square around i, of a polyp probability (batch, 1, height, width)."""
    with torch.no_grad():
        degree, agreeing = torch.zeros_like(probability), torch.zeros_like(probability)
        for down, across in itertools.product(range(radius + 1), range(-radius, radius + 1)):
            if (down, across) <= (0, 0):  # each pair of pixels once
                continue
            first, second = _overlap(down, across), _overlap(-down, -across)
            distance = (colours[first] - colours[second]).square().sum(dim=1, keepdim=True)
            nearness = math.exp(-(down**2 + across**2) / (2 * sigma_pixels**2))
            kernel = nearness * torch.exp(-distance / (2 * sigma_colour**2))
            for own, other in ((first, second), (second, first)):
                degree[own] += kernel
                agreeing[own] += kernel * probability[other]
    # The value is 2 p (degree - agreeing). Written so, its gradient needs no graph of the kernels.
    return 2 * (probability * (degree - 2 * agreeing) + probability.detach() * agreeing).mean()


def _overlap(down: int, across: int) -> tuple[slice, ...]:
    """The pixels that have a neighbour at this offset."""
    rows, columns = (slice(max(-offset, 0), -offset if offset > 0 else None) for offset in (down, across))
    return slice(None), slice(None), rows, columns
