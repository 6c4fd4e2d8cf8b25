"""What every layout of labelled lesions is read into."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from mmpolyp.data.groups import join_groups
from mmpolyp.errors import UserError

Modality = Literal["student", "teacher"]
MODALITIES: tuple[Modality, ...] = ("student", "teacher")


class Box(NamedTuple):
    """In pixels of the upright frame, from its top left corner."""

    x: int
    y: int
    width: int
    height: int

    def fits(self, width: int, height: int) -> bool:
        return min(self.x, self.y) >= 0 and self.x + self.width <= width and self.y + self.height <= height

    def widened(self, margin: float, width: int, height: int) -> "Box":
        """By that share of its size on each side, within a frame."""
        across, down = round(margin * self.width), round(margin * self.height)
        x, y = max(self.x - across, 0), max(self.y - down, 0)
        return Box(x, y, min(self.x + self.width + across, width) - x, min(self.y + self.height + down, height) - y)

    def overlap(self, other: "Box") -> float:
        """Intersection over union."""
        across = min(self.x + self.width, other.x + other.width) - max(self.x, other.x)
        down = min(self.y + self.height, other.y + other.height) - max(self.y, other.y)
        shared = max(across, 0) * max(down, 0)
        return shared / (self.width * self.height + other.width * other.height - shared)

    def crop(self, image: np.ndarray) -> np.ndarray:
        return image[self.y : self.y + self.height, self.x : self.x + self.width]


def parse_box(text: str) -> Box:
    """From four numbers, as in "[12, 30, 100, 80]" or "12 30 100 80"."""
    try:
        x, y, width, height = (round(float(number)) for number in re.split(r"[,;\s]+", text.strip("[]() ")))
    except (ValueError, OverflowError):
        width = height = 0
    if min(width, height) < 2:
        raise UserError(f"the box {text!r} is not x,y,width,height in pixels.")
    return Box(x, y, width, height)


@dataclass(frozen=True)
class View:
    """One frame of a lesion."""

    name: str
    """The path as the set gives it."""
    image: Path
    box: Box | None = None


@dataclass
class Lesion:
    name: str
    label: str
    where: str
    """Its first row or file, for messages."""
    patient: str | None = None
    size_mm: float = math.nan
    views: dict[Modality, list[View]] = field(default_factory=lambda: {modality: [] for modality in MODALITIES})
    centre: str | None = None


@dataclass
class LesionListing:
    """A set's lesions, before any image is opened."""

    source: Path
    lesions: list[Lesion] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def views_of(lesions: Iterable[Lesion], modality: Modality) -> list[tuple[Lesion, View]]:
    return [(lesion, view) for lesion in lesions for view in lesion.views[modality]]


def group_lesions(lesions: Sequence[Lesion]) -> dict[str, int]:
    """A group number by lesion name. Lesions of one patient, or in one frame, share it and are never parted."""
    members: dict[object, list[int]] = defaultdict(list)
    for index, lesion in enumerate(lesions):
        images = [view.image for views in lesion.views.values() for view in views]
        for link in filter(None, [lesion.patient, *images]):
            members[link].append(index)
    return dict(zip((lesion.name for lesion in lesions), join_groups(len(lesions), members.values()), strict=True))
