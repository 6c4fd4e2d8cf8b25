"""Simulated scribbles from a mask: one stroke in each polyp and one in the background."""

from collections.abc import Callable

import cv2
import numpy as np
from skimage.graph import route_through_array

from mmpolyp.data.geometry import draw_strokes
from mmpolyp.data.labels import BACKGROUND, POLYP, UNLABELLED

_WORKING_SIDE = 96
_CURVE_POINTS, _TRIES, _DOTS = 48, 200, 3

Lines = list[np.ndarray]
"""Polylines, each (points, 2) of x and y."""


def scribble_of(
    mask: np.ndarray, style: str, length: float, width: int, rng: np.random.Generator, visible: np.ndarray | None = None
) -> np.ndarray:
    """Labels of 0, 1 and 255. `length` is a share of each region's extent; `visible` is the field of view."""
    labels = np.full(mask.shape, UNLABELLED, np.uint8)
    count, polyps, boxes, _ = cv2.connectedComponentsWithStats(mask.astype(np.uint8))
    for number, (x, y, w, h, _) in enumerate(boxes.tolist()[1:count], start=1):
        window = np.s_[y : y + h, x : x + w]
        labels[window][_stroke(polyps[window] == number, style, length, width, rng)] = POLYP
    background = mask == 0
    if visible is not None and (background & visible).any():
        background &= visible
    if background.any():
        labels[_stroke(background, style, length, width, rng)] = BACKGROUND
    return labels


def _stroke(region: np.ndarray, style: str, length: float, width: int, rng: np.random.Generator) -> np.ndarray:
    """Never empty, and never outside the region. Its course is found on a reduced copy."""
    scale = min(1, _WORKING_SIDE / max(region.shape))
    size = np.maximum(np.rint(np.array(region.shape[::-1]) * scale), 1).astype(int)
    depth = _depth(cv2.resize(region.astype(np.uint8) * 255, size.tolist(), interpolation=cv2.INTER_AREA) > 127)
    lines = STYLES[style](depth, length, rng) if depth.any() else []
    lines = [(line + 0.5) * region.shape[::-1] / size for line in lines]
    stroke = draw_strokes(region.shape, lines, width) & region
    if not stroke.any():
        stroke.flat[_depth(region).argmax()] = True
    return stroke


def _depth(region: np.ndarray) -> np.ndarray:
    """Each pixel's distance from the region's edge."""
    return cv2.distanceTransform(np.pad(region.astype(np.uint8), 1), cv2.DIST_L2, 3)[1:-1, 1:-1]


def _core(depth: np.ndarray) -> np.ndarray:
    """People keep clear of the edge."""
    return depth >= max(0.15 * depth.max(), 0.5)


def _skeleton(depth: np.ndarray, length: float, rng: np.random.Generator) -> Lines:
    """A stretch of the path that runs through the middle of the region, from end to end."""
    pieces = cv2.connectedComponents(_core(depth).astype(np.uint8))[1]
    points = np.argwhere(pieces == pieces.flat[depth.argmax()])
    start = points[np.linalg.norm(points - points[rng.integers(len(points))], axis=1).argmax()]
    end = points[np.linalg.norm(points - start, axis=1).argmax()]
    path = np.array(route_through_array(1 / (depth + 1e-3) ** 2, tuple(start), tuple(end))[0])[:, ::-1]
    travelled = np.linalg.norm(np.diff(path, axis=0), axis=1).sum()
    kept = int(np.clip(length * max(depth.shape) / max(travelled, 1) * len(path), 1, len(path)))
    first = rng.integers(len(path) - kept + 1)
    return [path[first : first + kept].astype(float)]


def _curve(depth: np.ndarray, length: float, rng: np.random.Generator, bend: float) -> np.ndarray:
    """The longest inside stretch among random parabolas whose chord is `length` of the region's extent."""
    core = _core(depth)
    points = np.argwhere(core)[:, ::-1]
    middles = points[rng.integers(len(points), size=_TRIES)] @ [1, 1j]
    chords = length * max(depth.shape) * np.exp(2j * np.pi * rng.random(_TRIES))
    along = np.linspace(-0.5, 0.5, _CURVE_POINTS)
    curves = middles[:, None] + chords[:, None] * (along + 1j * bend * rng.uniform(0.5, 1, (_TRIES, 1)) * along**2)
    xy = np.stack([curves.real, curves.imag], axis=-1)
    x, y = np.moveaxis(np.rint(xy).astype(int).clip(-1, depth.shape[::-1]) + 1, -1, 0)
    outside = ~np.pad(core, 1)[y, x]
    gaps_before = outside.cumsum(axis=1)
    on_middle_stretch = ~outside & (gaps_before == gaps_before[:, [_CURVE_POINTS // 2]])
    best = on_middle_stretch.sum(axis=1).argmax()
    return xy[best][on_middle_stretch[best]] if on_middle_stretch.any() else points[:1].astype(float)


def _points(depth: np.ndarray, length: float, rng: np.random.Generator) -> Lines:
    curve = _curve(depth, length, rng, bend=1.2)
    return [curve[[round(place)]] for place in np.linspace(0, len(curve) - 1, _DOTS)]


STYLES: dict[str, Callable[[np.ndarray, float, np.random.Generator], Lines]] = {
    "arc": lambda depth, length, rng: [_curve(depth, length, rng, bend=1.2)],
    "skeleton": _skeleton,
    "short": lambda depth, length, rng: [_curve(depth, length, rng, bend=0)],
    "points": _points,
}
DEFAULT_LENGTHS = {"arc": 0.6, "skeleton": 0.8, "short": 0.25, "points": 0.6}
