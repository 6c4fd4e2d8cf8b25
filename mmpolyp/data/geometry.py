"""Resizing labels without losing thin strokes."""

import numpy as np

from mmpolyp.data.labels import BACKGROUND, POLYP, UNLABELLED


def resize_labels(labels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """To `size` (height, width). Every labelled pixel votes in the cell that holds its centre.

    A cell with no vote, or a tied one, is unlabelled. So a one-pixel stroke survives any reduction,
    where nearest-neighbour sampling would step over most of it.
    """
    lead = (labels == POLYP).astype(np.int8) - (labels == BACKGROUND)
    for axis in (1, 0):
        lead = np.add.reduceat(lead, _first_pixels(labels.shape[axis], size[axis]), axis, dtype=np.int32)
    return np.select([lead > 0, lead < 0], [POLYP, BACKGROUND], UNLABELLED).astype(np.uint8)


def _first_pixels(pixels: int, cells: int) -> np.ndarray:
    """Where each cell's run of pixels starts. Enlarging repeats a start, which `reduceat` takes as a copy."""
    cell = np.arange(cells)
    if cells > pixels:
        return (2 * cell + 1) * pixels // (2 * cells)
    return (2 * cell * pixels + cells - 1) // (2 * cells)
