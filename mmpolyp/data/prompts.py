"""From strokes to prompts, and from a promptable model's candidate masks to one."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mmpolyp.data.labels import POLYP

_SMOOTHING = 1 / 170
"""The deviation of the blur on an outline, as a share of the frame's side."""
_USUAL_SPAN = 0.57
"""The median length of the strokes that the prompts suit, as a share of the guide's blob around each."""


def spread_points(points: np.ndarray, count: int) -> np.ndarray:
    """`count` of `points` (n, 2): the most central, then each time the farthest from those taken."""
    chosen = [np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]
    distances = np.full(len(points), np.inf)
    for _ in range(count - 1):
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
        chosen.append(distances.argmax())
    return points[chosen]


def box_around(pixels: np.ndarray, margin: float = 0) -> np.ndarray:
    """Two corners of x and y inside the frame, `margin` diagonals beyond the pixels."""
    x, y, width, height = cv2.boundingRect(pixels.astype(np.uint8))
    corners = np.array([[x, y], [x + width, y + height]]) + margin * np.hypot(width, height) * np.array([[-1], [1]])
    return corners.clip(0, pixels.shape[::-1])


@dataclass
class Stroke:
    pixels: np.ndarray
    """bool, of the frame's shape."""

    @cached_property
    def points(self) -> np.ndarray:
        """(n, 2) of x and y."""
        return np.argwhere(self.pixels)[:, ::-1]

    @cached_property
    def length(self) -> float:
        """The diameter of the smallest circle around it."""
        return max(2 * cv2.minEnclosingCircle(self.points.astype(np.float32))[1], 1)

    @cached_property
    def distances(self) -> np.ndarray:
        """Of each pixel from the stroke, in lengths of the stroke."""
        return cv2.distanceTransform((~self.pixels).astype(np.uint8), cv2.DIST_L2, 3) / self.length

    def fit(self, candidates: np.ndarray, reach: float) -> np.ndarray:
        """For each mask, the share of the stroke that it covers plus its own share within `reach` lengths of it."""
        near = _areas(candidates & (self.distances <= reach)) / np.maximum(_areas(candidates), 1)
        return candidates[:, self.pixels].mean(axis=1) + near

    def region_in(self, mask: np.ndarray) -> np.ndarray:
        """The stroke, and the pieces of `mask` that it touches."""
        pieces = cv2.connectedComponents((mask | self.pixels).astype(np.uint8))[1]
        return np.isin(pieces, pieces[self.pixels])

    def consensus(self, masks: np.ndarray) -> np.ndarray:
        """The smoothed majority of `masks`, in one piece with the stroke and without holes."""
        share = cv2.GaussianBlur(masks.mean(axis=0, dtype=np.float32), (0, 0), _SMOOTHING * max(self.pixels.shape))
        region = self.region_in(share > 0.5).astype(np.uint8)
        outlines, _ = cv2.findContours(region, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        return cv2.drawContours(region, outlines, -1, 1, cv2.FILLED) > 0


def polyp_strokes(labels: np.ndarray) -> list[Stroke]:
    count, pieces = cv2.connectedComponents((labels == POLYP).astype(np.uint8))
    return [Stroke(pieces == number) for number in range(1, count)]


def stretch_to_usual(examples: Iterable[tuple[np.ndarray, np.ndarray]]) -> float:
    """How many times longer a set's polyp strokes would usually be, from pairs of labels and a guide's mask.

    It is 1 or more, in quarters, so that a few new frames rarely change it.
    """
    spans = [
        stroke.length / Stroke(stroke.region_in(mask)).length
        for labels, mask in examples
        for stroke in polyp_strokes(labels)
    ]
    return max(round(4 * _USUAL_SPAN / float(np.median(spans))) / 4, 1.0) if spans else 1.0


def dice_with(candidates: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return 2 * _areas(candidates & mask) / (_areas(candidates) + np.count_nonzero(mask))


def _areas(masks: np.ndarray) -> np.ndarray:
    return np.array([np.count_nonzero(mask) for mask in masks])  # many times faster than a sum over axes
