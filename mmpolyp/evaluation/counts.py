"""All that scoring keeps of a frame: how many polyp and background pixels got each 8-bit probability."""

from dataclasses import dataclass

import numpy as np

from mmpolyp.data.labels import BACKGROUND, POLYP, count_values

LEVELS = 256


@dataclass(frozen=True)
class FrameCounts:
    name: str
    """The frame's relative path. Its folder is its clip."""
    patient: str | None
    background: np.ndarray
    polyp: np.ndarray
    structure: dict[str, float] | None = None
    """The measures that need the whole map, if they were asked for."""


def to_levels(probability: np.ndarray) -> np.ndarray:
    """Probabilities as uint8. Halves round down, so that above 0.5 means exactly 128 or more."""
    return np.ceil(probability * 255 - 0.5).astype(np.uint8)


def count_frame(name: str, patient: str | None, levels: np.ndarray, labels: np.ndarray) -> FrameCounts:
    """Unlabelled pixels are left out, so strokes are scored by the same code as masks."""
    background, polyp = (count_values(levels[labels == label][None]) for label in (BACKGROUND, POLYP))
    return FrameCounts(name, patient, background, polyp)
