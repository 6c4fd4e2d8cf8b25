import numpy as np
import pytest
import torch

from mmpolyp.seg import ColourExchange, FlipAndTurn, MultiScale, RotateAndZoom


def scene(width=48):
    """A white polyp on grey, with one thin stroke well inside each."""
    images, labels = torch.full((6, 3, 48, width), 0.4), torch.full((6, 48, width), 255)
    images[:, :, 12:24, 14:30] = 1
    labels[:, 18, 18:26], labels[:, 32, 16:30] = 1, 0
    return images, labels


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("width", [48, 64])
@pytest.mark.parametrize("augment", [FlipAndTurn(), RotateAndZoom()])
def test_strokes_move_with_their_image(augment, width, seed):
    images, labels = augment(*scene(width), np.random.default_rng(seed))
    assert (labels == 1).flatten(1).any(1).all()
    assert (images[:, 0][labels == 1] > 0.9).all()
    assert ((images[:, 0][labels == 0] - 0.4).abs() < 0.05).all()


def test_what_comes_into_view_is_unlabelled():
    images, labels = RotateAndZoom()(torch.ones(8, 3, 32, 32), torch.zeros(8, 32, 32).long(), np.random.default_rng(0))
    assert labels[images[:, 0] == 0].unique().tolist() == [255]


def test_multi_scale_and_colour_exchange_leave_labels_alone():
    images, labels = scene()
    resized, kept = MultiScale([32])(images, labels, np.random.default_rng(0))
    assert resized.shape == (6, 3, 32, 32)
    assert kept is labels
    assert ColourExchange()(images, labels, np.random.default_rng(0))[1] is labels
