"""Where the endoscope's picture lies on the recorded screen."""

from collections.abc import Sequence
from functools import reduce

import cv2
import numpy as np

_BLACK, _MOVING = 24, 3
_MIN_SHARE = 0.05
_GRID = 256


def lit_area(rgb: np.ndarray) -> np.ndarray:
    """One frame without its black border."""
    return _largest_hull(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) > _BLACK // 2, trim=0)


def view_window(rgb: np.ndarray) -> tuple[slice, slice]:
    """The rows and columns of one frame that lie inside its black borders and plain panels, or all of them."""
    step = -(-max(rgb.shape[:2]) // _GRID)
    grid = np.ascontiguousarray(rgb[::step, ::step])
    plain = [(np.zeros(3), np.full(3, float(_BLACK)))]
    for edge in (grid[0], grid[-1], grid[:, 0], grid[:, -1]):
        colour = np.median(edge, axis=0)
        if colour.max() > _BLACK and (np.abs(edge - colour).max(axis=1) <= _MOVING).mean() > 0.6:
            plain.append((colour - _MOVING, colour + _MOVING))

    def picture(pixels: np.ndarray) -> np.ndarray:
        return cv2.bitwise_not(reduce(cv2.bitwise_or, (cv2.inRange(pixels, *limits) for limits in plain)))

    side = 2 * round(min(grid.shape[:2]) / 40) + 1  # wider than a panel's text
    solid = cv2.morphologyEx(picture(grid), cv2.MORPH_OPEN, np.ones((side, side), np.uint8), borderValue=0)
    pieces = cv2.connectedComponentsWithStats(solid)[2][1:]
    if not len(pieces) or pieces[:, 4].max() < _MIN_SHARE * solid.size:
        return np.s_[:, :]
    x, y, width, height, _ = pieces[pieces[:, 4] >= pieces[:, 4].max() / 3].T  # a shadow may cut the picture in two
    top, left = (max(int(start.min()) - 1, 0) * step for start in (y, x))
    # The edges are then found to the pixel, so that the crop does not depend on what lies around it.
    around = rgb[top : ((y + height).max() + 1) * step, left : ((x + width).max() + 1) * step]
    across, down, columns, rows = cv2.boundingRect(picture(around))
    return np.s_[top + down : top + down + rows, left + across : left + across + columns]


def find_field_of_view(samples: Sequence[np.ndarray]) -> np.ndarray | None:
    """From small RGB frames spread over a video: the largest area that is lit, and moves or has mucosa's colour.

    Panels and their text stand still and are not red. A clock moves, but its strokes are thin.
    """
    stack = np.stack(samples)
    usual = np.median(stack, axis=0).astype(np.int16)
    brightness = stack.max(axis=3)
    is_lit = np.percentile(brightness, 75, axis=0) > _BLACK
    moves = np.median(np.abs(brightness - np.median(brightness, axis=0)), axis=0) > _MOVING
    is_red = usual[..., 0] > usual[..., 2] + 15
    for candidate in (is_lit & moves, is_lit & is_red):  # colour serves where the picture hardly moves
        view = _largest_hull(candidate, trim=1)
        if view.mean() > _MIN_SHARE and candidate[view].mean() > 0.85:
            return view
    return None


def _largest_hull(area: np.ndarray, trim: int) -> np.ndarray:
    """The convex hull of the largest piece that is left once thin marks are removed, less `trim` pixels."""
    side = 2 * round(min(area.shape) / 60) + 1
    solid = cv2.morphologyEx(area.astype(np.uint8), cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
    contours, _ = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    hull = np.zeros_like(solid)
    if contours:
        cv2.fillConvexPoly(hull, cv2.convexHull(max(contours, key=cv2.contourArea)), 1)
    return cv2.erode(hull, np.ones((2 * trim + 1,) * 2, np.uint8)) > 0
