"""Choosing the frames of one video that are worth annotating: sharp, unlike each other, and spread over time."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from mmpolyp.console import progress
from mmpolyp.data.duplicates import as_vectors, fingerprint, resembles_any
from mmpolyp.data.field_of_view import find_field_of_view
from mmpolyp.data.lesions import Box
from mmpolyp.data.video import VideoFrame, duration, read_video
from mmpolyp.errors import UserError

_SURVEY_SIDE, _SURVEY_FRAMES, _ENOUGH_KEYFRAMES = 320, 48, 16
_JUDGING_SIDE, _JUDGED_A_SECOND = 640, 8
_BLURRED = 0.3
"""Of the sharpness that the video's better frames have."""
_SHORTEST_WINDOW = 0.2
_NOISE, _GLINT = 1, 24


@dataclass(frozen=True, eq=False)
class Crop:
    view: np.ndarray
    """True inside the field of view, on a map of the screen of any size."""

    @lru_cache(maxsize=4)  # noqa: B019 (a few crops at two sizes each)
    def at(self, height: int, width: int) -> tuple[Box, np.ndarray]:
        """The view's box on a frame of that size, and what is inside the view within that box."""
        inside = cv2.resize(self.view.astype(np.uint8) * 255, (width, height)) > 127
        box = Box(*cv2.boundingRect(inside.astype(np.uint8)))
        return box, box.crop(inside)

    def cut(self, rgb: np.ndarray) -> np.ndarray:
        """The corners are blacked out too, as text often reaches into them."""
        box, inside = self.at(*rgb.shape[:2])
        return box.crop(rgb) * inside[..., None]


@dataclass
class Survey:
    crop: Crop
    screen: np.ndarray
    """A small frame of the whole screen."""
    least_sharpness: float
    seconds: float


def survey(path: Path, box: Box | None = None, crop: bool = True) -> Survey:
    """A look at frames from all over the video, for its field of view and its usual sharpness."""
    seconds = duration(path)

    def sample(keyframes_only: bool) -> list[np.ndarray]:
        frames = _one_each(read_video(path, keyframes_only), max(seconds, 0.01) / _SURVEY_FRAMES)
        return [frame.rgb(_JUDGING_SIDE) for frame in itertools.islice(frames, 2 * _SURVEY_FRAMES)]

    samples = sample(keyframes_only=True)
    if len(samples) < _ENOUGH_KEYFRAMES:
        samples = sample(keyframes_only=False)
    if not samples:
        raise UserError(f"{path}: holds no frame that can be decoded.")
    samples = [each for each in samples if each.shape == samples[0].shape]
    view = _given_view(path, box) if box or not crop else find_field_of_view([_reduced(each) for each in samples])
    if view is None:
        raise UserError(f"{path}: the endoscope's picture was not found. Give it as --crop X,Y,WIDTH,HEIGHT.")
    found = Crop(view)
    usual = np.percentile([sharpness(each, found) for each in samples], 90)
    return Survey(found, samples[len(samples) // 2], _BLURRED * float(usual), seconds)


def _reduced(rgb: np.ndarray) -> np.ndarray:
    scale = min(1, _SURVEY_SIDE / max(rgb.shape))
    return cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)


def _given_view(path: Path, box: Box | None) -> np.ndarray:
    height, width = next(read_video(path)).rgb().shape[:2]
    box = box or Box(0, 0, width, height)
    if not box.fits(width, height):
        raise UserError(f"{path}: the crop {list(box)} is outside its frames of {width}x{height}.")
    view = np.zeros((height, width), bool)
    box.crop(view)[:] = True
    return view


def sharpness(rgb: np.ndarray, crop: Crop) -> float:
    """Mean fine detail in the view. It is capped, so that a few glints do not pass for focus, and 0 in the dark."""
    box, inside = crop.at(*rgb.shape[:2])
    grey = cv2.cvtColor(box.crop(rgb), cv2.COLOR_RGB2GRAY)
    interior = cv2.erode(inside.astype(np.uint8), np.ones((9, 9), np.uint8))
    if not 20 < cv2.mean(grey, interior)[0] < 240:
        return 0
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (5, 5), 0)
    detail = np.abs(cv2.Laplacian(smooth, cv2.CV_32F, ksize=3)) - _NOISE
    return cv2.mean(detail.clip(0, _GLINT), interior)[0]


def _one_each(frames: Iterable[VideoFrame], seconds: float) -> Iterator[VideoFrame]:
    return (next(group) for _, group in itertools.groupby(frames, lambda frame: frame.seconds // seconds))


def pick_frames(path: Path, found: Survey, count: int) -> Iterator[VideoFrame]:
    """The sharpest new view in each of `count` equal stretches of time. A stretch may have none."""
    window = max(found.seconds / count, _SHORTEST_WINDOW)
    frames = _one_each(read_video(path), 1 / _JUDGED_A_SECOND)
    kept = as_vectors([])
    with progress(f"Reading {path.name}, in seconds", round(found.seconds)) as bar:
        for _, stretch in itertools.groupby(frames, lambda frame: min(frame.seconds // window, count - 1)):
            best, best_print, best_sharpness = None, None, found.least_sharpness
            for frame in stretch:
                bar.update(min(round(frame.seconds), bar.total) - bar.n)
                rgb = frame.rgb(_JUDGING_SIDE)
                if (own := sharpness(rgb, found.crop)) > best_sharpness:
                    own_print = fingerprint(Image.fromarray(found.crop.cut(rgb)))
                    if not resembles_any(own_print, kept):
                        best, best_print, best_sharpness = frame, own_print, own
            if best:
                kept = np.vstack([kept, as_vectors([best_print])])
                yield best
