"""Where the endoscope's picture lies on the recorded screen."""

from collections.abc import Sequence

import cv2
import numpy as np

_BLACK, _MOVING = 24, 3
_MIN_SHARE = 0.05


def lit_area(rgb: np.ndarray) -> np.ndarray:
    """One frame without its black border."""
    return _largest_hull(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) > _BLACK // 2, trim=0)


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
