"""The report on one segmenter, or on two that saw the same frames."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from mmpolyp.data.frames import Frame
from mmpolyp.data.geometry import resize_labels
from mmpolyp.data.images import read_image, resize_image
from mmpolyp.data.labels import POLYP
from mmpolyp.data.sets import labels_of
from mmpolyp.data.sheets import LABEL_COLOUR, OUTLINE_COLOUR, outline
from mmpolyp.data.tables import centre_of
from mmpolyp.evaluation.diagnosis_text import format_value
from mmpolyp.evaluation.figures import literal, png_of
from mmpolyp.evaluation.mistakes import MISTAKES
from mmpolyp.evaluation.protocols import MEASURES
from mmpolyp.evaluation.report.curves import curves_section
from mmpolyp.evaluation.report.page import GALLERY_SIZE, Case, Section, Table, paper_section, write_page
from mmpolyp.evaluation.scores import TITLES, scoring_notes
from mmpolyp.evaluation.trial import SegmenterTrial

_SIZES = {"Under 3% of the frame": (0, 0.03), "3 to 10%": (0.03, 0.1), "Over 10%": (0.1, 1)}
_COLOURS = {"green": OUTLINE_COLOUR, "blue": (0, 140, 255)}
_DRAWN_SIDE = 480

Trials = Mapping[str, SegmenterTrial]


def write_report(path: Path, trials: Trials, runs: Mapping[str, Path], images: bool = True) -> None:
    first = next(iter(trials.values()))
    note = " ".join(f"{line.rstrip('.')}." for line in scoring_notes(first.scores))
    overall = [["Model", *(TITLES[measure] for measure in MEASURES)]]
    overall += [[name, *(format_value(trial.scores, key) for key in MEASURES)] for name, trial in trials.items()]
    if first.scores["polyp_free_images"]:
        rates = [f"{trial.scores['false_positive_rate']:.3f}" for trial in trials.values()]
        overall = [[*row, rate] for row, rate in zip(overall, ["False-positive rate", *rates], strict=True)]
    sections = [
        Section("Scores", note, [overall]),
        *_breakdowns(trials, first),
        *([_comparison(trials, images)] if len(trials) == 2 else []),
        *([_gallery(trials, first)] if images else []),
        curves_section(runs),
        paper_section(overall, note),
    ]
    write_page(path, f"Segmentation: {' and '.join(trials)}", sections)


def _breakdowns(trials: Trials, first: SegmenterTrial) -> Iterator[Section]:
    if first.data.kind == "mask" and first.scores["dice"] is not None:
        shares = np.array([each.polyp.sum() / max((each.polyp + each.background).sum(), 1) for each in first.counts])
        groups = {title: (low < shares) & (shares <= high) for title, (low, high) in _SIZES.items()}
        yield Section("By polyp size", "", [_by_group(trials, "Polyp area", groups)])
        rows = [[name, *(f"{trial.mistakes[kind]:.3f}" for kind in MISTAKES)] for name, trial in trials.items()]
        note = "What the mean Dice per image would gain if each kind of mistake were put right, in this order."
        yield Section("Mistakes", note, [[["Model", *MISTAKES], *rows]])
    centres = np.array([centre_of(frame.cells) or "" for frame in first.data.frames])
    if any(centres):
        groups = {centre or "Not stated": centres == centre for centre in sorted(set(centres))}
        yield Section("By centre", "", [_by_group(trials, "Centre", groups)])
    else:
        yield Section("By centre", "The data names no centres. A manifest's column named centre gives this table.")


def _by_group(trials: Trials, heading: str, groups: Mapping[str, np.ndarray]) -> Table:
    rows: list[Sequence[object]] = [[heading, "Model", "Frames", *(TITLES[measure] for measure in MEASURES[:4])]]
    for title, members in groups.items():
        for name, trial in trials.items() if members.any() else ():
            scores = trial.scores_of(members)
            rows.append([title, name, scores["images"], *(format_value(scores, key) for key in MEASURES[:4])])
    return rows


def _comparison(trials: Trials, images: bool) -> Section:
    (name, first), (other_name, second) = trials.items()
    difference, lead = first.minus(second), np.nan_to_num(first.dice - second.dice)
    table: Table = [
        ["Frame by frame", "Dice", "IoU", "Frames ahead by over 0.01", "Frames behind"],
        [
            f"{name} minus {other_name}",
            *(format_value(difference, key, signed=True) for key in ("dice", "iou")),
            *((side * lead > 0.01).sum() for side in (1, -1)),
        ],
    ]
    figure = Figure(figsize=(4, 4), layout="constrained")
    axes = figure.subplots()
    axes.plot([0, 1], [0, 1], color="0.8", linestyle=":")
    axes.scatter(second.dice, first.dice, s=12, alpha=0.6)
    axes.set(xlabel=literal(other_name), ylabel=literal(name), title="Dice of each frame", aspect="equal")
    apart = [row for row in np.argsort(-np.abs(lead))[: GALLERY_SIZE // 2] if lead[row]] if images else []
    note = "The intervals resample both models together. " + (f"Largest differences first. {_key(trials)}" * images)
    cases = [_case(trials, first.data.frames[row], row) for row in apart]
    return Section("Pair by pair", note, [table], {"Dice of each frame": png_of(figure)}, cases)


def _gallery(trials: Trials, first: SegmenterTrial) -> Section:
    badness = np.where(np.isnan(first.dice), np.where(first.false_alarms, 0, 2), first.dice)
    rows = np.argsort(badness, kind="stable")[:GALLERY_SIZE]
    return Section(
        "Worst cases first", _key(trials), cases=[_case(trials, first.data.frames[row], row) for row in rows]
    )


def _key(trials: Trials) -> str:
    lines = "; ".join(f"{colour}: {name}" for colour, name in zip(_COLOURS, trials, strict=False))
    return f"White: the label; {lines}."


def _case(trials: Trials, frame: Frame, row: int) -> Case:
    rgb, data = read_image(frame.image), next(iter(trials.values())).data
    scale = _DRAWN_SIDE / max(rgb.shape[:2])
    size = (max(round(rgb.shape[0] * scale), 1), max(round(rgb.shape[1] * scale), 1))
    truth = resize_labels(labels_of(frame, data.kind, data.encoding, rgb.shape[:2]), size) == POLYP
    drawn = outline(resize_image(rgb, size), truth, LABEL_COLOUR)
    for trial, colour in zip(trials.values(), _COLOURS.values(), strict=False):
        drawn = outline(drawn, resize_image(trial.mask_of(rgb) * np.uint8(255), size) > 127, colour)
    scores = [trial.dice[row] for trial in trials.values()]
    caption = "No polyp" if np.isnan(scores[0]) else "Dice " + " and ".join(f"{score:.2f}" for score in scores)
    return Case.of(drawn, frame.name, caption)
