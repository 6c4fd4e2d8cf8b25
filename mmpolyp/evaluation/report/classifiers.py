"""The report on classifiers: one, two, or the three of a cross-validation."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np

from mmpolyp.data.images import read_image
from mmpolyp.data.lesions import Lesion
from mmpolyp.evaluation.diagnosis import MEASURES, Predictions, Scores, paired_difference, score_predictions
from mmpolyp.evaluation.diagnosis_text import TITLES, format_thresholds, format_value
from mmpolyp.evaluation.figures import draw_confusion, draw_roc
from mmpolyp.evaluation.report.curves import curves_section
from mmpolyp.evaluation.report.page import GALLERY_SIZE, Case, Section, Table, paper_section, write_page
from mmpolyp.evaluation.trial import ClassifierTrial

Trials = Mapping[str, ClassifierTrial]


def write_report(path: Path, trials: Trials, runs: Mapping[str, Path], images: bool = True) -> None:
    """The first model is the one judged, and is compared with the second."""
    (name, first), *others = trials.items()
    scores = {title: trial.scores for title, trial in trials.items()}
    note = f"Positive class: {first.positive or 'none'}. 95% intervals by {first.scores['intervals_by']}."
    by_lesion = {title: each["per_lesion"] for title, each in scores.items()}
    tables = [
        _table(f"{first.scores['images']} frames", scores),
        _table(f"{by_lesion[name]['lesions']} lesions", by_lesion),
    ]
    plots = {
        "ROC curves": draw_roc({title: trial.predictions for title, trial in trials.items()}, first.positive),
        "Confusion matrices": draw_confusion(scores),
    }
    thresholds = {"Clinical thresholds": format_thresholds(first.scores, name)} if first.positive else {}
    sections = [
        Section("Scores", note, tables, plots, texts=thresholds),
        _breakdown("By polyp size", "size_mm", trials, _size_class),
        _breakdown("By centre", "centre", trials, lambda lesion: lesion.centre),
        *([_comparison(name, first, *others[0])] if others else []),
        *([_gallery(name, first)] if images else []),
        curves_section(runs),
        paper_section(tables[1], note),
    ]
    write_page(path, f"Classification: {', '.join(trials)}", sections)


def _table(corner: str, rows: Mapping[str, Scores], signed: bool = False) -> Table:
    body = [[title, *(format_value(scores, measure, signed) for measure in MEASURES)] for title, scores in rows.items()]
    return [[corner, *TITLES.values()], *body]


def _size_class(lesion: Lesion) -> str | None:
    if np.isnan(lesion.size_mm):
        return None
    return "0 to 5 mm" if lesion.size_mm <= 5 else "6 to 9 mm" if lesion.size_mm < 10 else "From 10 mm"


def _breakdown(title: str, column: str, trials: Trials, group_of: Callable[[Lesion], str | None]) -> Section:
    lesions = {name: trial.predictions.per_lesion() for name, trial in trials.items()}
    groups = {group_of(lesion) for each in lesions.values() for lesion in each.lesions}
    if not any(groups):
        return Section(title, f"A column named {column} in the data gives this table.")
    rows = {}
    for group in sorted(groups, key=lambda group: (group is None, group)):
        for name, each in lesions.items():
            if members := [row for row, lesion in enumerate(each.lesions) if group_of(lesion) == group]:
                scores = score_predictions(each.select(members), trials[name].positive)
                rows[f"{group or 'Not stated'} ({len(members)}): {name}"] = scores
    return Section(title, "", [_table("Lesions", rows)])


def _comparison(name: str, first: ClassifierTrial, other_name: str, second: ClassifierTrial) -> Section:
    pair: Sequence[Predictions] = [trial.predictions.per_lesion() for trial in (first, second)]
    shared = set.intersection(*({lesion.name for lesion in each.lesions} for each in pair))
    if not shared:
        return Section("Pair by pair", "No lesion has frames for both models.")
    one, other = (each.select([row for row, it in enumerate(each.lesions) if it.name in shared]) for each in pair)
    right, other_right = (each.probabilities.argmax(axis=1) == each.labels for each in (one, other))
    note = (
        f"{name} alone is right on {(right & ~other_right).sum()} lesions, and {other_name} alone on "
        f"{(other_right & ~right).sum()}. The intervals resample both models together."
    )
    difference = {f"{name} minus {other_name}": paired_difference(one, other, first.positive)}
    return Section("Pair by pair", note, [_table(f"{len(shared)} lesions", difference, signed=True)])


def _gallery(name: str, trial: ClassifierTrial) -> Section:
    predictions, cases = trial.predictions, []
    for_truth = predictions.probabilities[np.arange(len(trial.views)), predictions.labels]
    for row in np.argsort(for_truth, kind="stable")[:GALLERY_SIZE]:
        view, rgb = trial.views[row], read_image(trial.views[row].image)
        caption = f"{predictions.lesions[row].label}: {for_truth[row]:.2f}"
        cases.append(Case.of(view.box.crop(rgb) if view.box else rgb, view.name, caption))
    return Section(
        "Worst cases first", f"Each frame's true class, and the probability that {name} gives it.", cases=cases
    )
