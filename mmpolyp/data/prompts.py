"""From strokes to point prompts, and from a promptable model's candidate masks to one."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from mmpolyp.data.labels import POLYP


def spread_points(points: np.ndarray, count: int) -> np.ndarray:
    """`count` of `points` (n, 2): the most central, then each time the farthest from those taken."""
    chosen = [np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]
    distances = np.full(len(points), np.inf)
    for _ in range(count - 1):
        distances = np.minimum(distances, np.linalg.norm(points - points[chosen[-1]], axis=1))
        chosen.append(distances.argmax())
    return points[chosen]


@dataclass
class Stroke:
    pixels: np.ndarray
    """bool, of the frame's shape."""

    @cached_property
    def points(self) -> np.ndarray:
        """(n, 2) of x and y."""
        return np.argwhere(self.pixels)[:, ::-1]

    @cached_property
    def _distances(self) -> np.ndarray:
        """Of each pixel from the stroke, in lengths of the stroke."""
        length = 2 * cv2.minEnclosingCircle(self.points.astype(np.float32))[1]
        return cv2.distanceTransform((~self.pixels).astype(np.uint8), cv2.DIST_L2, 3) / max(length, 1)

    def fit(self, candidates: np.ndarray, reach: float) -> np.ndarray:
        """For each mask, the share of the stroke that it covers plus its own share within `reach` lengths of it."""
        near = candidates[:, self._distances <= reach].sum(axis=1) / np.maximum(candidates.sum(axis=(1, 2)), 1)
        return candidates[:, self.pixels].mean(axis=1) + near


def polyp_strokes(labels: np.ndarray) -> list[Stroke]:
    count, pieces = cv2.connectedComponents((labels == POLYP).astype(np.uint8))
    return [Stroke(pieces == number) for number in range(1, count)]
