"""Linking each frame's polyps into tracks. What does not last is flicker, and gets no number."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mmpolyp.data.field_of_view import view_window
from mmpolyp.data.lesions import Box

_CONFIRM_SECONDS, _GAP_SECONDS = 0.2, 0.5
_MIN_OVERLAP, _MIN_LIKENESS = 0.1, 0.45
_MAX_LINKED = 16


@dataclass(eq=False)
class Track:
    box: Box
    first: int
    last: int
    hits: int = 0
    number: int | None = None


class Tracker:
    """Give it every frame in order. A track's `number` is final `delay` frames after its first."""

    def __init__(self, frames_a_second: float) -> None:
        self.hits_needed = math.ceil(_CONFIRM_SECONDS * frames_a_second)
        self.delay = 2 * self.hits_needed
        self.gap = math.floor(_GAP_SECONDS * frames_a_second)
        self._open: list[Track] = []
        self._numbers = itertools.count(1)
        self._scene: np.ndarray | None = None

    def link(self, index: int, boxes: Sequence[Box], scene: np.ndarray | None = None) -> list[Track]:
        """The track of each box, largest first. Where the `scene` of two frames in a row differs, all tracks end."""
        is_cut = scene is not None and self._scene is not None and scene @ self._scene < _MIN_LIKENESS
        self._scene = scene
        self._open = [] if is_cut else [track for track in self._open if not self.has_ended(track, index)]
        linked = boxes[:_MAX_LINKED]
        pairs = [(track.box.overlap(box), place, track) for track in self._open for place, box in enumerate(linked)]
        found: dict[int, Track] = {}
        for overlap, place, track in sorted(pairs, key=lambda pair: (pair[2].number is None, -pair[0])):
            if overlap >= _MIN_OVERLAP and place not in found and track not in found.values():
                found[place] = track
        tracks = [found.get(place) or Track(box, index, index) for place, box in enumerate(boxes)]
        for track, box in zip(tracks, linked, strict=False):
            self._open += [] if track.hits else [track]
            track.box, track.last, track.hits = box, index, track.hits + 1
            if track.hits == self.hits_needed:
                track.number = next(self._numbers)
        return tracks

    def has_ended(self, track: Track, index: int) -> bool:
        return index - track.last > self.gap + 1 or (track.number is None and index - track.first >= self.delay)


def scene_of(rgb: np.ndarray) -> np.ndarray | None:
    """A unit vector of the view's coarse shading. It outlasts a shift of 5% of the view, and not a cut."""
    view = rgb[view_window(rgb)]
    down, across = (side // 8 for side in view.shape[:2])
    middle = view[down : view.shape[0] - down, across : view.shape[1] - across, 1]
    grid = cv2.resize(middle, (12, 12), interpolation=cv2.INTER_AREA).astype(np.float32)
    grid -= cv2.GaussianBlur(grid, (0, 0), 2)
    grid -= grid.mean()
    return grid.ravel() / np.linalg.norm(grid) if grid.std() > 1 else None
