"""A classifier's scores, per frame and per lesion, with intervals that draw whole patients."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mmpolyp.data.lesions import Lesion, group_lesions
from mmpolyp.evaluation.intervals import percentile_intervals, resampled_weights, wilson_interval

MEASURES = ("auc", "accuracy", "sensitivity", "specificity", "ppv", "npv")
Scores = dict[str, Any]


@dataclass(frozen=True)
class Predictions:
    classes: Sequence[str]
    lesions: Sequence[Lesion]
    """The lesion of each row."""
    probabilities: np.ndarray
    """(rows, classes)."""

    @property
    def labels(self) -> np.ndarray:
        return np.array([self.classes.index(lesion.label) for lesion in self.lesions], int)

    @property
    def groups(self) -> list[int]:
        groups = group_lesions(list({lesion.name: lesion for lesion in self.lesions}.values()))
        return [groups[lesion.name] for lesion in self.lesions]

    def select(self, rows: Sequence[int]) -> "Predictions":
        return Predictions(self.classes, [self.lesions[row] for row in rows], self.probabilities[list(rows)])

    def per_lesion(self) -> "Predictions":
        """The mean probabilities of each lesion's frames."""
        _, first, members = np.unique([each.name for each in self.lesions], return_index=True, return_inverse=True)
        sums = np.zeros((len(first), len(self.classes)))
        np.add.at(sums, members, self.probabilities)
        lesions = [self.lesions[row] for row in first.tolist()]
        return Predictions(self.classes, lesions, sums / np.bincount(members)[:, None])


def score_predictions(predictions: Predictions, positive: str | None) -> Scores:
    """Plain values, ready for JSON: per frame at the top, and again under `per_lesion`. Undefined ones are None."""
    by_lesion = predictions.per_lesion()
    scores = {
        "classes": list(predictions.classes),
        "positive_class": positive,
        "intervals_by": "patient" if any(lesion.patient for lesion in predictions.lesions) else "lesion",
        "images": len(predictions.lesions),
        **_scores(predictions, positive),
        "per_lesion": {"lesions": len(by_lesion.lesions), **_scores(by_lesion, positive)},
    }
    if any(not math.isnan(lesion.size_mm) for lesion in by_lesion.lesions):
        small = by_lesion.select([row for row, lesion in enumerate(by_lesion.lesions) if lesion.size_mm <= 5])
        scores["up_to_5_mm"] = {"lesions": len(small.lesions), **_scores(small, positive)}
    return scores


def paired_difference(first: Predictions, second: Predictions, positive: str | None) -> Scores:
    """`first` minus `second`, which score the same rows. Each resample is shared by the two."""

    def difference(one: Predictions, other: Predictions) -> Scores:
        return _summary(one, lambda weights: measure(one, positive, weights) - measure(other, positive, weights))

    return {**difference(first, second), "per_lesion": difference(first.per_lesion(), second.per_lesion())}


def point_scores(predictions: Predictions, positive: str | None) -> Scores:
    return _named(measure(predictions, positive, np.ones((1, len(predictions.lesions))))[0])


def _scores(predictions: Predictions, positive: str | None) -> Scores:
    scores = _summary(predictions, lambda weights: measure(predictions, positive, weights))
    # No resample of flawless rows has a flaw, so the bootstrap alone would claim certainty on a small set.
    for name, (right, among) in zip(MEASURES[1:], _proportions(predictions, positive), strict=True):
        if interval := scores["intervals"].get(name):
            low, high = wilson_interval(int((right & among).sum()), int(among.sum()))
            scores["intervals"][name] = [min(interval[0], low), max(interval[1], high)]
    confusion = np.zeros((len(predictions.classes),) * 2, int)
    np.add.at(confusion, (predictions.labels, predictions.probabilities.argmax(axis=1)), 1)
    return {**scores, "confusion": confusion.tolist()}


def _summary(predictions: Predictions, statistic: Callable[[np.ndarray], np.ndarray]) -> Scores:
    scores = _named(statistic(np.ones((1, len(predictions.lesions))))[0])
    samples = [statistic(weights) for weights in resampled_weights(predictions.groups)]
    intervals = zip(MEASURES, percentile_intervals(np.concatenate(samples)).tolist(), strict=True) if samples else ()
    return {**scores, "intervals": {name: ends for name, ends in intervals if not math.isnan(ends[0])}}


def _named(values: np.ndarray) -> Scores:
    return {name: None if math.isnan(value) else value for name, value in zip(MEASURES, values.tolist(), strict=True)}


def measure(predictions: Predictions, positive: str | None, weights: np.ndarray) -> np.ndarray:
    """(samples, MEASURES) for `weights` (samples, rows), which count how often each row is drawn. NaN if undefined.

    With over two classes, AUC is the mean of each class against the rest.
    """
    labels = predictions.labels
    with np.errstate(invalid="ignore"):
        aucs = [_auc(column, labels == index, weights) for index, column in enumerate(predictions.probabilities.T)]
        shares = [weights @ (right & among) / (weights @ among) for right, among in _proportions(predictions, positive)]
    return np.stack([np.mean(aucs, axis=0), *shares], axis=1)


def _proportions(predictions: Predictions, positive: str | None) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each measure but AUC: which rows are right, and among which rows that is counted."""
    labels, called = predictions.labels, predictions.probabilities.argmax(axis=1)
    everything = np.ones(len(labels), bool)
    if positive is None:
        return [(labels == called, everything), *[(everything, ~everything)] * 4]
    truly, by_model = (values == predictions.classes.index(positive) for values in (labels, called))
    return [
        (labels == called, everything),
        *((truly == by_model, rows) for rows in (truly, ~truly, by_model, ~by_model)),
    ]


def _auc(scores: np.ndarray, is_positive: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The chance that a positive row outranks a negative one, with ties as a half."""
    ranked = np.flatnonzero(~is_positive)[np.argsort(scores[~is_positive])]
    negatives_below = np.pad(weights[:, ranked].cumsum(axis=1), ((0, 0), (1, 0)))
    lower = negatives_below[:, np.searchsorted(scores[ranked], scores[is_positive], "left")]
    lower_or_tied = negatives_below[:, np.searchsorted(scores[ranked], scores[is_positive], "right")]
    positives = weights[:, is_positive]
    return ((lower + lower_or_tied) * positives).sum(axis=1) / (2 * positives.sum(axis=1) * negatives_below[:, -1])
