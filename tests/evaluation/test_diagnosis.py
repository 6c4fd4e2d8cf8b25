import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics

from mmpolyp.data.lesions import Lesion
from mmpolyp.evaluation.diagnosis import MEASURES, Predictions, measure, paired_difference, score_predictions
from mmpolyp.evaluation.diagnosis_text import format_diagnosis
from mmpolyp.evaluation.intervals import wilson_interval


def predictions(labels, probabilities, sizes=None, frames=1):
    classes = list("abc")[: probabilities.shape[1]]
    sizes = sizes or [float("nan")] * len(labels)
    lesions = [Lesion(f"l{i:03}", classes[label], "", size_mm=sizes[i]) for i, label in enumerate(labels)]
    return Predictions(classes, lesions * frames, np.tile(probabilities, (frames, 1)))


def random_case(seed, classes=2, count=60):
    rng = np.random.default_rng(seed)
    labels = rng.integers(classes, size=count)
    odds = np.exp((np.eye(classes)[labels] + rng.normal(size=(count, classes))).round())  # rounding makes ties
    return labels, (odds / odds.sum(axis=1, keepdims=True)).round(9)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("classes", [2, 3])
def test_weighted_measures_equal_scikit_learns(classes, seed):
    labels, probabilities = random_case(seed, classes)
    weights, called = np.random.default_rng(seed + 100).integers(3, size=60), probabilities.argmax(axis=1)
    scores = probabilities[:, 1] if classes == 2 else probabilities
    expected = [
        metrics.roc_auc_score(labels, scores, multi_class="ovr", sample_weight=weights),
        metrics.accuracy_score(labels, called, sample_weight=weights),
        *(
            function(labels == 0, called == 0, pos_label=side, sample_weight=weights)
            for function in (metrics.recall_score, metrics.precision_score)
            for side in (True, False)
        ),
    ]
    assert measure(predictions(labels, probabilities), "a", weights[None])[0] == pytest.approx(expected)


def test_one_class_leaves_auc_undefined():
    scores = score_predictions(predictions([0, 0, 0], np.array([[0.9, 0.1]] * 3)), "a")
    assert [scores[name] for name in MEASURES] == [None, 1, 1, None, 1, None]
    assert "undefined" in format_diagnosis({"model": scores}, "model")


def test_flawless_small_set_keeps_a_wide_interval():
    scores = score_predictions(predictions([0, 1] * 5, np.eye(2)[[0, 1] * 5]), "a")
    assert scores["intervals"]["npv"] == pytest.approx(binomtest(5, 5).proportion_ci(method="wilson"), abs=1e-6)
    assert wilson_interval(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe, 1998


def test_more_frames_of_the_same_lesions_do_not_narrow_the_interval():
    once, often = (score_predictions(predictions(*random_case(0), frames=frames), "a") for frames in (1, 8))
    assert often["intervals"]["auc"] == pytest.approx(once["intervals"]["auc"])
    assert (often["images"], often["per_lesion"]["lesions"]) == (480, 60)
    assert often["per_lesion"]["auc"] == pytest.approx(once["auc"])


def test_difference_is_paired():
    labels, probabilities = random_case(0)
    better = probabilities.copy()
    wrong = np.flatnonzero(probabilities.argmax(axis=1) != labels)[:6]
    better[wrong] = np.eye(2)[labels[wrong]]
    difference = paired_difference(predictions(labels, better), predictions(labels, probabilities), "a")
    assert difference["accuracy"] == pytest.approx(0.1)
    assert 0 < difference["intervals"]["accuracy"][0] < 0.1 < difference["intervals"]["accuracy"][1] < 0.2


def test_a_verdict_needs_sizes_and_counts_small_polyps_alone():
    labels = [0, 1] * 50
    probabilities = np.eye(2)[labels[:80] + [1] * 20]
    unsized = format_diagnosis({"model": score_predictions(predictions(labels, probabilities), "a")}, "model")
    assert "no verdict" in unsized
    assert "reached" not in unsized
    sized = score_predictions(predictions(labels, probabilities, [5] * 80 + [6] * 20), "a")
    assert format_diagnosis({"model": sized}, "model").count("reached by the whole interval") == 3
