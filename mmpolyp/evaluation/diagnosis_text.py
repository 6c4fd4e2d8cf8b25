"""A classifier's scores as text, with the clinical thresholds beside them."""

from collections.abc import Mapping

from mmpolyp.evaluation.diagnosis import MEASURES, Scores

TITLES = dict(zip(MEASURES, ("AUC", "Accuracy", "Sensitivity", "Specificity", "PPV", "NPV"), strict=True))
# For adenoma against the rest, in polyps of up to 5 mm.
THRESHOLDS = {
    "ASGE PIVI": {"npv": 0.9},
    "ESGE SODA, leave in situ": {"sensitivity": 0.9, "specificity": 0.8},
    "ESGE SODA, resect and discard": {"sensitivity": 0.8, "specificity": 0.8},
}


def format_value(scores: Scores, measure: str, signed: bool = False) -> str:
    if scores[measure] is None:
        return "undefined"
    numbers = [f"{value:{'+' * signed}.3f}" for value in (scores[measure], *scores["intervals"].get(measure, ()))]
    return "{} [{}, {}]".format(*numbers) if len(numbers) == 3 else numbers[0]


def format_diagnosis(models: Mapping[str, Scores], judged: str, difference: Scores | None = None) -> str:
    """One column a model. The thresholds are set beside the model named `judged`."""
    scores = models[judged]
    positive = f"Positive class: {scores['positive_class']}" if scores["positive_class"] else "No positive class"
    columns = {**models, **({"student - baseline": difference} if difference else {})}
    lesion_columns = {title: column["per_lesion"] for title, column in columns.items()}
    return "\n\n".join(
        [
            f"{positive}. 95% intervals by {scores['intervals_by']}.",
            _table(f"{scores['images']} frames", columns),
            _table(f"{scores['per_lesion']['lesions']} lesions", lesion_columns),
            *([format_thresholds(scores, judged)] if scores["positive_class"] else []),
        ]
    )


def _table(corner: str, columns: Mapping[str, Scores]) -> str:
    rows = [[corner, *columns]]
    for measure, title in TITLES.items():
        rows.append([title, *(format_value(column, measure, "confusion" not in column) for column in columns.values())])
    return "\n".join((f"{title:<14}" + "".join(f"{cell:<23}" for cell in cells)).rstrip() for title, *cells in rows)


def format_thresholds(scores: Scores, judged: str) -> str:
    small = scores.get("up_to_5_mm")
    if small:
        lines = [f"Clinical thresholds, beside the {judged} on the {small['lesions']} lesions of up to 5 mm:"]
    else:
        lines = [
            f"Clinical thresholds, beside the {judged} on all lesions. They are for adenomas among polyps of up to",
            "5 mm, and the data has no size_mm column, so there is no verdict:",
        ]
    for name, minimums in THRESHOLDS.items():
        terms = [
            f"{TITLES[measure]} {format_value(small or scores['per_lesion'], measure)} against {minimum:.2f}"
            for measure, minimum in minimums.items()
        ]
        lines.append(f"  {name}: {', '.join(terms)}" + (f": {verdict(small, minimums)}" if small else ""))
    return "\n".join(lines)


def verdict(scores: Scores, minimums: Mapping[str, float]) -> str:
    if any(measure not in scores["intervals"] for measure in minimums):
        return "too few lesions to say"
    if any(scores[measure] < minimum for measure, minimum in minimums.items()):
        return "not reached"
    is_firm = all(scores["intervals"][measure][0] >= minimum for measure, minimum in minimums.items())
    return "reached by the whole interval" if is_firm else "reached by the estimate, not by the whole interval"
