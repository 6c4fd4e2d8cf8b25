"""Where a mask loses Dice."""

import cv2
import numpy as np

MISTAKES = ("False blobs", "Missed polyps", "Too wide", "Too narrow")


def dice_lost(mask: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """The gain from mending each of MISTAKES in turn, which adds up to 1 - Dice. `truth` must hold a polyp.

    A false blob touches no polyp, and a missed polyp touches no blob. The other two are boundaries.
    """
    hits, polyp = np.count_nonzero(mask & truth), np.count_nonzero(truth)
    touching, missed = _area_touching(mask, truth), polyp - _area_touching(truth, mask)
    found = np.array([hits, hits, hits + missed, hits + missed, polyp])
    marked = np.array([np.count_nonzero(mask), touching, touching + missed, hits + missed, polyp])
    return np.diff(2 * found / (marked + polyp))


def _area_touching(pieces: np.ndarray, other: np.ndarray) -> int:
    _, numbers, statistics, _ = cv2.connectedComponentsWithStats(pieces.astype(np.uint8))
    return int(statistics[np.unique(numbers[pieces & other]), cv2.CC_STAT_AREA].sum())
