"""Moving images and their sparse labels together."""

import torch
import torch.nn.functional as F
from torch import Tensor

# A one-pixel stroke keeps at least this weight in some sample while the image shrinks by up to a third.
_MIN_COVER = 0.25


def warp(images: Tensor, labels: Tensor, matrices: Tensor, ignore_index: int = 255) -> tuple[Tensor, Tensor]:
    """Apply `affine_grid` matrices (batch, 2, 3). What comes from outside the frame is black and unlabelled."""

    def sample(maps: Tensor) -> Tensor:
        grid = F.affine_grid(matrices, list(maps.shape), align_corners=False)
        return F.grid_sample(maps, grid, align_corners=False)

    lead = sample(((labels == 1).float() - (labels == 0).float())[:, None])[:, 0]
    # Where polyp meets background the two cancel, so being labelled is sampled by itself.
    cover = sample((labels != ignore_index).float()[:, None])[:, 0]
    return sample(images), torch.where(cover >= _MIN_COVER, (lead > 0).to(labels.dtype), ignore_index)
