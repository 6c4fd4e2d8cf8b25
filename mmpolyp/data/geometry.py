"""Drawing strokes, and resizing labels without losing thin ones."""

from collections.abc import Sequence

import cv2
import numpy as np

from mmpolyp.data.labels import BACKGROUND, POLYP, UNLABELLED


def resize_labels(labels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """To `size` (height, width). Every labelled pixel votes in the cell that holds its centre.

    A cell with no vote, or a tied one, is unlabelled. So a one-pixel stroke survives any reduction,
    where nearest-neighbour sampling would step over most of it.
    """
    lead = (labels == POLYP).astype(np.int8) - (labels == BACKGROUND)
    for axis in (0, 1):
        lead = np.add.reduceat(lead, _first_pixels(labels.shape[axis], size[axis]), axis, dtype=np.int32)
    return np.select([lead > 0, lead < 0], [POLYP, BACKGROUND], UNLABELLED).astype(np.uint8)


def _first_pixels(pixels: int, cells: int) -> np.ndarray:
    """Where each cell's run of pixels starts. Enlarging repeats a start, which `reduceat` takes as a copy."""
    cell = np.arange(cells)
    if cells > pixels:
        return (2 * cell + 1) * pixels // (2 * cells)
    return (2 * cell * pixels + cells - 1) // (2 * cells)


def stroke_width(shape: tuple[int, ...]) -> int:
    """For lines that come with no width: about a hundredth of the frame's shorter side, and odd."""
    return 2 * round(min(shape[:2]) / 250) + 1


def draw_strokes(shape: tuple[int, ...], lines: Sequence[np.ndarray], width: int) -> np.ndarray:
    """Open polylines (points, 2) of x and y, where pixel i spans i to i + 1. A lone point gives a wider dot."""
    centre_lines = np.zeros(shape[:2], np.uint8)
    for line in lines:
        pixels = np.floor(line).astype(np.int32)
        if (pixels == pixels[0]).all():
            cv2.circle(centre_lines, pixels[0].tolist(), width // 2, 1, cv2.FILLED)
        else:
            cv2.polylines(centre_lines, [pixels], False, 1)
    return cv2.dilate(centre_lines, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width))) > 0
