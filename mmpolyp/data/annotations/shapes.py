"""What every tool's export is read into. Coordinates are x and y on the upright frame; pixel i spans i to i + 1."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from mmpolyp.data.images import MAX_PIXELS
from mmpolyp.errors import UserError

ShapeKind = Literal["line", "points", "polygon", "box", "brush"]
SUGGESTED = "suggested"
"""The label of a model's outlines. Importing passes over them, until a person gives them another."""
_MAX_COORDINATE = 100_000


@dataclass
class Shape:
    label: str
    kind: ShapeKind
    points: np.ndarray
    """(points, 2). A brush has one: the top left corner of its patch."""
    patch: Callable[[], np.ndarray] | None = None
    """Decodes a brush's pixels, as bool."""


@dataclass
class Annotation:
    where: str
    """The file, and the place in it, for messages."""
    tool: str
    image: str = ""
    """As the tool names it."""
    size: tuple[int, int] | None = None
    """The width and height that the tool showed."""
    shapes: list[Shape] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    """Labels of the frame as a whole."""
    embedded: Callable[[], bytes] | None = None
    """Gives the image file, if the export holds it."""
    video: str | None = None
    video_frame: int | None = None
    problem: str | None = None


@dataclass
class Outlines:
    """A model's polygons on one frame, to be written for a tool."""

    image: str
    """Below the folder of images."""
    size: tuple[int, int]
    polygons: list[np.ndarray]


def as_points(values: Any) -> np.ndarray:
    points = np.asarray(values, float)
    if points.ndim != 2 or points.shape[1] != 2 or not len(points) or not (np.abs(points) < _MAX_COORDINATE).all():
        raise ValueError("a shape's points are not pairs of pixel coordinates")
    return points


def as_size(width: Any, height: Any) -> tuple[int, int]:
    size = (round(float(width)), round(float(height)))
    if min(size) < 1 or size[0] * size[1] > MAX_PIXELS:
        raise ValueError(f"its size of {width}x{height} is not from 1 pixel to {MAX_PIXELS // 10**6} megapixels")
    return size


def ellipse(centre: np.ndarray, radii: tuple[float, float], degrees: float = 0) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 72, endpoint=False)
    offsets = (radii[0] * np.cos(angles) + 1j * radii[1] * np.sin(angles)) * np.exp(1j * np.radians(degrees))
    return as_points(centre + np.stack([offsets.real, offsets.imag], axis=1))


@contextmanager
def noting_problem(annotation: Annotation) -> Iterator[None]:
    """One malformed entry becomes that frame's problem, so that the rest of the export is still examined."""
    try:
        yield
    except UserError as error:
        annotation.problem = f"{annotation.where}: {error}"
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, OverflowError, OSError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else error
        annotation.problem = f"{annotation.where}: is not as {annotation.tool} writes it: {fault}. Export it again."
