"""95% intervals: a seeded percentile bootstrap over groups of rows, and Wilson's for a proportion."""

import math
import warnings
from collections.abc import Callable, Hashable, Iterator, Sequence

import numpy as np

RESAMPLES = 2000
_RESAMPLES_AT_ONCE = 100
_Z = 1.959964


def _members(groups: Sequence[Hashable]) -> np.ndarray:
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    return np.array([numbers[group] for group in groups], int)


def _draws(group_count: int) -> Iterator[np.ndarray]:
    """Batches (resamples, groups) of how often each is drawn. None for one group, which shows no spread."""
    rng = np.random.default_rng(0)
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE if group_count > 1 else 0):
        yield rng.multinomial(group_count, np.full(group_count, 1 / group_count), _RESAMPLES_AT_ONCE)


def resampled_weights(groups: Sequence[Hashable]) -> Iterator[np.ndarray]:
    """Batches (resamples, rows) of how often each row is drawn, with its whole group."""
    members = _members(groups)
    return (draws[:, members].astype(float) for draws in _draws(len(set(groups))))


def percentile_intervals(samples: np.ndarray) -> np.ndarray:
    """(scores, 2) from (resamples, scores). Resamples in which a score is undefined are left out of it."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "All-NaN slice")
        return np.nanpercentile(samples, [2.5, 97.5], axis=0).T


def bootstrap(
    rows: np.ndarray, groups: Sequence[Hashable], statistic: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray | None:
    """Intervals (scores, 2) of `statistic` of the mean row. None for a single group."""
    members = _members(groups)
    sizes = np.bincount(members)
    sums = np.zeros((len(sizes), rows.shape[1]))
    np.add.at(sums, members, rows)
    samples = [statistic(draws @ sums / (draws @ sizes)[:, None]) for draws in _draws(len(sizes))]
    return percentile_intervals(np.concatenate(samples)) if samples else None


def wilson_interval(hits: int, count: int) -> tuple[float, float]:
    spread = _Z * math.sqrt(hits * (count - hits) / count + _Z**2 / 4)
    low, high = ((hits + _Z**2 / 2 + side * spread) / (count + _Z**2) for side in (-1, 1))
    return max(low, 0), min(high, 1)
