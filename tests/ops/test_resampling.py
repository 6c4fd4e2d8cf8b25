import numpy as np
import pytest
import torch
from support import noise

from mmpolyp.data.images import resize_image
from mmpolyp.ops.resampling import resize_like_opencv


@pytest.mark.parametrize("seed", range(20))
def test_within_one_level_of_opencv(seed):
    height, width, *size = np.random.default_rng(seed).integers(1, (200, 200, 70, 70)).tolist()
    ours = resize_like_opencv(torch.as_tensor(noise(height, width)), size).permute(1, 2, 0).numpy()
    assert np.abs(ours - resize_image(noise(height, width), tuple(size))).max() <= 1
