"""The polyps of one frame, and what is said of their class."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import cv2
import numpy as np

from mmpolyp.data.lesions import Box

UNCERTAIN, MIN_CONFIDENCE = "uncertain", 0.7


@dataclass
class Polyp:
    box: Box
    pixels: int
    probability: float
    """The segmenter's mean over its pixels."""
    outline: np.ndarray
    """(points, 2) of x and y."""
    label: str | None = None
    """With a classifier, its likeliest class or "uncertain"."""
    probabilities: dict[str, float] | None = None

    def scaled(self, across: float, down: float) -> "Polyp":
        x, y, width, height = self.box
        left, top, right, bottom = map(round, (x * across, y * down, (x + width) * across, (y + height) * down))
        outline = ((self.outline + 0.5) * (across, down)).astype(np.int32)
        box = Box(left, top, right - left, bottom - top)
        return replace(self, box=box, pixels=round(self.pixels * across * down), outline=outline)

    def record(self) -> dict[str, Any]:
        classes = {"label": self.label, "probabilities": self.probabilities} if self.label else {}
        return {"box": list(self.box), "pixels": self.pixels, "probability": round(self.probability, 4), **classes}


def find_polyps(mask: np.ndarray, probability: np.ndarray) -> list[Polyp]:
    left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
    if not width:
        return []
    around = np.s_[top : top + height, left : left + width]
    _, regions, statistics, _ = cv2.connectedComponentsWithStats(mask[around].astype(np.uint8))
    polyps = []
    for number, (x, y, width, height, pixels) in enumerate(statistics[1:].tolist(), start=1):
        box = Box(left + x, top + y, width, height)
        own = regions[y : y + height, x : x + width] == number
        (outline,), _ = cv2.findContours(own.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=box[:2])
        polyps.append(Polyp(box, pixels, float(box.crop(probability)[own].mean()), outline[:, 0]))
    return sorted(polyps, key=lambda polyp: -polyp.pixels)


def verdict(probabilities: Mapping[str, float], min_confidence: float) -> str:
    likeliest = max(probabilities, key=probabilities.__getitem__)
    return likeliest if probabilities[likeliest] >= min_confidence else UNCERTAIN
