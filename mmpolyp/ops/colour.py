"""Colour exchange in CIELAB, on batches of RGB from 0 to 1."""

import torch
from torch import Tensor

# Linear sRGB to XYZ, each row divided by the D65 white point.
_RGB_TO_XYZ = torch.tensor(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
) / torch.tensor([[0.950456], [1.0], [1.088754]])
_XYZ_TO_RGB = _RGB_TO_XYZ.inverse()
_KNEE = 6 / 29


def _mix(matrix: Tensor, images: Tensor) -> Tensor:
    return (matrix.to(images, non_blocking=True) @ images.flatten(2)).view_as(images)


def rgb_to_lab(rgb: Tensor) -> Tensor:
    linear = torch.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    xyz = _mix(_RGB_TO_XYZ, linear)
    x, y, z = torch.where(xyz > _KNEE**3, xyz ** (1 / 3), xyz / (3 * _KNEE**2) + 4 / 29).unbind(1)
    return torch.stack([116 * y - 16, 500 * (x - y), 200 * (y - z)], dim=1)


def lab_to_rgb(lab: Tensor) -> Tensor:
    """Colours outside the gamut are clipped."""
    lightness, a, b = lab.unbind(1)
    y = (lightness + 16) / 116
    roots = torch.stack([y + a / 500, y, y - b / 200], dim=1)
    xyz = torch.where(roots > _KNEE, roots**3, 3 * _KNEE**2 * (roots - 4 / 29))
    linear = _mix(_XYZ_TO_RGB, xyz).clamp(0, 1)
    return torch.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear)


def exchange_colour(rgb: Tensor, donors: Tensor) -> Tensor:
    """Give image i the per-channel LAB mean and deviation of image `donors[i]`."""
    lab = rgb_to_lab(rgb)
    mean = lab.mean(dim=(2, 3), keepdim=True)
    centred = lab - mean
    deviation = centred.square().mean(dim=(2, 3), keepdim=True).sqrt().clamp(min=0.1)  # flat stays flat
    return lab_to_rgb(centred * (deviation[donors] / deviation) + mean[donors])
