"""Percentile bootstrap over groups of rows."""

from collections.abc import Callable, Hashable, Sequence

import numpy as np

RESAMPLES = 2000
_RESAMPLES_AT_ONCE = 100


def bootstrap(
    rows: np.ndarray, groups: Sequence[Hashable], statistic: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray | None:
    """Seeded 95% intervals (scores, 2) of `statistic` of the mean row, drawing whole groups.

    None for a single group, which shows nothing of the spread between groups.
    """
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups))}
    if len(numbers) < 2:
        return None
    members = [numbers[group] for group in groups]
    sizes = np.bincount(members)
    sums = np.zeros((len(numbers), rows.shape[1]))
    np.add.at(sums, members, rows)
    rng = np.random.default_rng(0)
    samples = []
    for _ in range(RESAMPLES // _RESAMPLES_AT_ONCE):
        draws = rng.multinomial(len(sums), np.full(len(sums), 1 / len(sums)), _RESAMPLES_AT_ONCE)
        samples.append(statistic(draws @ sums / (draws @ sizes)[:, None]))
    return np.percentile(np.concatenate(samples), [2.5, 97.5], axis=0).T
