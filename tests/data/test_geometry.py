import cv2
import numpy as np
import pytest

from mmpolyp.data.geometry import resize_labels


def naive_resize(labels, size):
    lead = np.zeros(size, int)
    for (row, column), label in np.ndenumerate(labels):
        cell = ((2 * row + 1) * size[0] // (2 * len(labels)), (2 * column + 1) * size[1] // (2 * labels.shape[1]))
        lead[cell] += {0: -1, 1: 1, 255: 0}[label]
    return np.where(lead == 0, 255, lead > 0)


@pytest.mark.parametrize("seed", range(20))
def test_shrinking_equals_a_vote_by_pixel(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(np.array([0, 1, 255], np.uint8), rng.integers(1, 40, 2), p=[0.1, 0.1, 0.8])
    size = tuple(int(rng.integers(1, side + 1)) for side in labels.shape)
    assert np.array_equal(resize_labels(labels, size), naive_resize(labels, size))


def test_enlarging_repeats_pixels():
    labels = np.array([[0, 1], [255, 1]], np.uint8)
    assert np.array_equal(resize_labels(labels, (6, 4)), labels.repeat(3, 0).repeat(2, 1))


@pytest.mark.parametrize("seed", range(10))
def test_thin_stroke_of_a_1080p_frame_survives_unbroken(seed):
    start, end = np.random.default_rng(seed).integers(0, (1920, 1080), (2, 2)).tolist()
    labels = cv2.line(np.full((1080, 1920), 255, np.uint8), start, end, 1)
    stroke = resize_labels(labels, (352, 352)) == 1
    assert cv2.connectedComponents(stroke.astype(np.uint8))[0] == 2
    assert all(stroke[int((y + 0.5) * 352 / 1080), int((x + 0.5) * 352 / 1920)] for x, y in (start, end))
