"""A Gaussian blur of its own width for each frame of a batch."""

import numpy as np
import torch
from torch import Tensor


def per_frame(values: np.ndarray, images: Tensor) -> Tensor:
    """(..., batch) as (..., batch, 1, 1, 1), on the images' device."""
    return torch.as_tensor(values[..., None, None, None]).to(images, non_blocking=True)


def blur(images: Tensor, deviations: np.ndarray) -> Tensor:
    """`deviations` are shares of each side. As two matrix products, a wide blur costs what a narrow one does."""
    spread = per_frame(np.maximum(deviations, 1e-6), images)

    def weights(pixels: int) -> Tensor:
        places = torch.arange(pixels, device=images.device) / pixels
        exponents = -0.5 * ((places[:, None] - places) / spread).square()
        return exponents.clamp(min=-30).softmax(dim=-1)  # smaller weights would be denormal, which is slow

    return weights(images.shape[2]) @ images @ weights(images.shape[3]).mT
