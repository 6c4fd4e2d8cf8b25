import cv2
import numpy as np
import torch

from mmpolyp.ops.colour import exchange_colour, lab_to_rgb, rgb_to_lab

RGB = torch.rand(2, 3, 16, 16, generator=torch.Generator().manual_seed(0))


def test_lab_equals_opencvs_and_inverts():
    expected = cv2.cvtColor(RGB[0].permute(1, 2, 0).numpy(), cv2.COLOR_RGB2Lab)
    np.testing.assert_allclose(rgb_to_lab(RGB)[0].permute(1, 2, 0), expected, atol=0.5)
    torch.testing.assert_close(lab_to_rgb(rgb_to_lab(RGB)), RGB, atol=1e-4, rtol=0)


def test_image_takes_its_donors_statistics():
    images = torch.stack([0.4 + 0.2 * RGB[0], torch.tensor([0.6, 0.3, 0.2])[:, None, None] + 0.1 * RGB[1]])
    exchanged = rgb_to_lab(exchange_colour(images, torch.tensor([1, 0])))
    expected = torch.std_mean(rgb_to_lab(images).flip(0), (2, 3))
    torch.testing.assert_close(torch.std_mean(exchanged, (2, 3)), expected, atol=0.01, rtol=0)


def test_colours_are_clipped_and_a_black_frame_stays_finite():
    exchanged = exchange_colour(torch.stack([RGB[0].round(), 0 * RGB[0], RGB[1] ** 9]), torch.tensor([1, 2, 0]))
    assert exchanged.min() >= 0
    assert exchanged.max() <= 1
