"""Scores with intervals: the one implementation behind the mmengine metric and the commands."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mmpolyp.data.files import natural_order
from mmpolyp.data.labels import LabelKind
from mmpolyp.errors import UserError
from mmpolyp.evaluation.counts import FrameCounts
from mmpolyp.evaluation.intervals import bootstrap
from mmpolyp.evaluation.protocols import MEASURES, PROTOCOLS, Protocol, has_false_alarm

Scores = dict[str, Any]
TITLES = dict(zip(MEASURES, ("Dice", "IoU", "Precision", "Recall", "MAE"), strict=True))
TITLES |= {"s_measure": "S-measure", "e_measure": "E-measure", "weighted_f": "Weighted F", "hd95": "HD95, px"}


def find_protocol(name: str) -> Protocol:
    if name not in PROTOCOLS:
        raise UserError(f"There is no protocol {name!r}. Choose from {', '.join(PROTOCOLS)}.")
    return PROTOCOLS[name]


def compute_scores(
    counts: Iterable[FrameCounts],
    protocol: str = "image",
    threshold: float = 0.5,
    reference: LabelKind = "mask",
) -> Scores:
    """Plain values, ready for JSON. A score that is undefined, as Dice is with no polyp, is None."""
    method = find_protocol(protocol)
    frames = sorted(counts, key=lambda frame: natural_order(frame.name))
    labelled = [frame for frame in frames if frame.polyp.any() or frame.background.any()]
    alarms = [has_false_alarm(frame, threshold) for frame in labelled if not frame.polyp.any()]
    scores: Scores = {
        "protocol": protocol,
        "reference": reference,
        "images": len(labelled),
        **dict.fromkeys(MEASURES),
        "polyp_free_images": len(alarms),
        "false_positive_rate": float(np.mean(alarms)) if alarms else None,
        "intervals": {},
        "intervals_by": "patient" if any(frame.patient for frame in frames) else method.unit,
    }
    if owned_rows := method.rows(labelled, threshold):
        rows = np.stack([row for _, row in owned_rows])
        scores.update(zip(MEASURES, method.reduce(rows.mean(axis=0)[None])[0].tolist(), strict=True))
        groups = [frame.patient or index for index, (frame, _) in enumerate(owned_rows)]
        if (intervals := bootstrap(rows, groups, method.reduce)) is not None:
            scores["intervals"] = dict(zip(MEASURES, intervals.tolist(), strict=True))
    if measured := [(frame, frame.structure) for frame in labelled if frame.structure]:
        names, rows = list(measured[0][1]), np.array([list(values.values()) for _, values in measured])
        scores.update(zip(names, rows.mean(axis=0).tolist(), strict=True))
        groups = [frame.patient or index for index, (frame, _) in enumerate(measured)]
        if (intervals := bootstrap(rows, groups, np.asarray)) is not None:
            scores["intervals"].update(zip(names, intervals.tolist(), strict=True))
    return scores


def scoring_notes(scores: Scores) -> list[str]:
    heading = f"{scores['images']} images, protocol {scores['protocol']}"
    if scores["intervals"]:
        heading += f", 95% bootstrap intervals by {scores['intervals_by']}"
    lines = [heading]
    if scores["reference"] == "scribble":
        lines.append("Scored on stroke pixels alone, which runs higher than scores against masks.")
    return lines


def format_scores(scores: Scores) -> str:
    lines = scoring_notes(scores)
    for measure, title in TITLES.items():
        if measure not in scores:
            continue
        value = "undefined" if scores[measure] is None else f"{scores[measure]:.4f}"
        interval = scores["intervals"].get(measure)
        lines.append(f"{title:<10} {value}" + (f"  [{interval[0]:.4f}, {interval[1]:.4f}]" if interval else ""))
    if scores["polyp_free_images"]:
        lines.append(
            f"False-positive rate {scores['false_positive_rate']:.4f} "
            f"on {scores['polyp_free_images']} polyp-free images"
        )
    return "\n".join(lines)
