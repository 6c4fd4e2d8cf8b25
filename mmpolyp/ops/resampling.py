"""OpenCV's resizing as two matrix products, for graphs whose input may have any size."""

import torch
from torch import Tensor


def resize_like_opencv(image: Tensor, size: tuple[int, int]) -> Tensor:
    """(height, width, 3) to (3, *size): by area if neither side grows, else linearly, as `resize_image` does."""
    rows, columns = (torch.arange(image.shape[axis], dtype=torch.float32) for axis in (0, 1))
    shrinks = (rows[-1] + 1 >= size[0]) & (columns[-1] + 1 >= size[1])
    shorter = (_weights(rows, size[0], shrinks) @ image.float().flatten(1)).view(size[0], -1, 3)
    return (shorter.permute(2, 0, 1) @ _weights(columns, size[1], shrinks).T).round()


def _weights(pixels: Tensor, cells: int, shrinks: Tensor) -> Tensor:
    step = (pixels[-1] + 1) / cells
    starts = torch.arange(cells, dtype=torch.float32)[:, None] * step
    by_area = (torch.minimum(starts + step, pixels + 1) - torch.maximum(starts, pixels)) / step
    linear = 1 - (torch.minimum((starts + step / 2 - 0.5).relu(), pixels[-1]) - pixels).abs()
    return torch.where(shrinks, by_area, linear).relu()
