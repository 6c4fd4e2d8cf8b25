"""The four meanings of "Dice".

Each protocol turns frames into rows that add up, and sums of rows into scores. Adding other
selections of the rows then gives bootstrap intervals with no further definition.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

import numpy as np

from mmpolyp.evaluation.counts import LEVELS, FrameCounts

MEASURES = ("dice", "iou", "precision", "recall", "mae")
_PROBABILITIES = np.arange(LEVELS) / (LEVELS - 1)

Rows = list[tuple[FrameCounts, np.ndarray]]
"""Each row with a frame that tells whose it is."""


@dataclass(frozen=True)
class Protocol:
    rows: Callable[[Sequence[FrameCounts], float], Rows]
    """From frames in natural order, and the threshold."""
    reduce: Callable[[np.ndarray], np.ndarray]
    """From mean rows (samples, row length) to scores (samples, MEASURES)."""
    unit: str = "frame"


def _overlap(hits: np.ndarray, false_alarms: np.ndarray, polyp_pixels: np.ndarray) -> np.ndarray:
    """Dice, IoU, precision and recall on a new first axis. All are 0 without a true positive."""
    predicted = hits + false_alarms
    totals = np.broadcast_arrays((predicted + polyp_pixels) / 2, polyp_pixels + false_alarms, predicted, polyp_pixels)
    return np.stack([hits / np.where(hits > 0, total, 1) for total in totals])


def _absolute_error(frame: FrameCounts, probabilities: np.ndarray) -> float:
    return float(frame.background @ probabilities + frame.polyp @ (1 - probabilities))


def _totals(frame: FrameCounts, threshold: float) -> np.ndarray:
    """Hits, false alarms, polyp pixels, absolute error and all pixels."""
    above = threshold < _PROBABILITIES
    polyp_pixels = frame.polyp.sum()
    error = _absolute_error(frame, _PROBABILITIES)
    return np.array(
        [
            frame.polyp @ above,
            frame.background @ above,
            polyp_pixels,
            error,
            polyp_pixels + frame.background.sum(),
        ]
    )


def _scores_of_totals(totals: np.ndarray) -> np.ndarray:
    hits, false_alarms, polyp_pixels, error, pixels = totals.T
    return np.stack([*_overlap(hits, false_alarms, polyp_pixels), error / pixels], axis=-1)


def has_false_alarm(frame: FrameCounts, threshold: float) -> bool:
    return bool(_totals(frame, threshold)[1])


def scaled_probabilities(frame: FrameCounts) -> np.ndarray:
    """What each level stands for once the map is min-max scaled."""
    low, high = _extremes(frame)
    return (np.arange(LEVELS) - low) / (high - low)


def _extremes(frame: FrameCounts) -> tuple[int, int]:
    low, high = np.flatnonzero(frame.polyp + frame.background)[[0, -1]]
    return (low, high) if low < high else (0, LEVELS - 1)  # a constant map cannot be stretched


def counts_by_threshold(frame: FrameCounts) -> tuple[np.ndarray, np.ndarray]:
    """Hits and false alarms of the min-max scaled map, where a pixel at the threshold counts as polyp."""
    low, high = _extremes(frame)
    first_level = low - (-np.arange(LEVELS) * (high - low) // (LEVELS - 1))  # rounded up, in whole numbers
    return frame.polyp[::-1].cumsum()[::-1][first_level], frame.background[::-1].cumsum()[::-1][first_level]


def _curves(frame: FrameCounts) -> np.ndarray:
    """(MEASURES, thresholds) of the min-max scaled map."""
    mae = _absolute_error(frame, scaled_probabilities(frame)) / (frame.polyp + frame.background).sum()
    return np.vstack([_overlap(*counts_by_threshold(frame), frame.polyp.sum()), np.full(LEVELS, mae)])


def _image_rows(frames: Sequence[FrameCounts], threshold: float) -> Rows:
    return [(frame, _scores_of_totals(_totals(frame, threshold))) for frame in frames if frame.polyp.any()]


def _pranet_rows(frames: Sequence[FrameCounts], threshold: float) -> Rows:
    return [(frame, _curves(frame).mean(axis=1)) for frame in frames if frame.polyp.any()]


def _pooled_rows(frames: Sequence[FrameCounts], threshold: float) -> Rows:
    if not any(frame.polyp.any() for frame in frames):
        return []
    return [(frame, _totals(frame, threshold)) for frame in frames]


def _vps_rows(frames: Sequence[FrameCounts], threshold: float) -> Rows:
    clips = defaultdict(list)
    for frame in frames:
        clips[PurePosixPath(frame.name).parent].append(frame)
    scored = ([frame for frame in clip[1:-1] if frame.polyp.any()] for clip in clips.values())
    return [(clip[0], np.mean([_curves(frame) for frame in clip], axis=0).ravel()) for clip in scored if clip]


def _best_of_curves(rows: np.ndarray) -> np.ndarray:
    """Dice and IoU at their maxima. The rest are read at Dice's, since recall alone peaks at threshold 0."""
    curves = rows.reshape(len(rows), len(MEASURES), LEVELS)
    scores = curves[np.arange(len(rows)), :, curves[:, 0].argmax(axis=1)]
    scores[:, 1] = curves[:, 1].max(axis=1)
    return scores


PROTOCOLS = {
    "image": Protocol(_image_rows, np.asarray),
    "pranet": Protocol(_pranet_rows, np.asarray),
    "pooled": Protocol(_pooled_rows, _scores_of_totals),
    "vps": Protocol(_vps_rows, _best_of_curves, unit="clip"),
}
