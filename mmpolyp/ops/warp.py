"""Moving images and their sparse labels together."""

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

# A one-pixel stroke keeps at least this weight in some sample while the image shrinks by up to a third.
_MIN_COVER = 0.25


def random_matrices(
    rng: np.random.Generator, images: Tensor, degrees: float = 180, zoom: float = 1, shift: float = 0
) -> Tensor:
    """(batch, 2, 3): turns of up to `degrees`, zooms of up to `zoom` times, shifts of up to `shift` of the side."""
    angle, log_zoom, x, y = rng.uniform(-1, 1, (4, len(images)))
    angle, scale = np.radians(degrees * angle), zoom**log_zoom
    cos, sin, aspect = scale * np.cos(angle), scale * np.sin(angle), images.shape[2] / images.shape[3]
    rows = [cos, -sin * aspect, 2 * shift * x, sin / aspect, cos, 2 * shift * y]
    return torch.as_tensor(np.stack(rows, axis=1)).view(-1, 2, 3).to(images, non_blocking=True)


def sample_affine(maps: Tensor, matrices: Tensor, padding: str = "zeros") -> Tensor:
    grid = F.affine_grid(matrices, list(maps.shape), align_corners=False)
    return F.grid_sample(maps, grid, padding_mode=padding, align_corners=False)


def warp(
    images: Tensor, labels: Tensor, matrices: Tensor, ignore_index: int = 255, outside_is_background: bool = False
) -> tuple[Tensor, Tensor]:
    """Apply `affine_grid` matrices (batch, 2, 3). What comes from outside is black, and by default unlabelled."""
    # Where polyp meets background the two cancel, so being labelled is sampled by itself.
    lead, cover = (labels == 1).float() - (labels == 0).float(), (labels != ignore_index).float()
    outside = float(outside_is_background)  # the maps are shifted so that zero padding stands for it
    lead, cover = sample_affine(torch.stack([lead + outside, cover - outside], dim=1), matrices).unbind(1)
    moved = torch.where(cover + outside >= _MIN_COVER, (lead > outside).to(labels.dtype), ignore_index)
    return sample_affine(images, matrices), moved
