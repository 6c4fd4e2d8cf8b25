"""Running models over many frames: to files, or to scores."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from mmpolyp.console import progress
from mmpolyp.data.images import read_image, write_image
from mmpolyp.data.sets import LabelledSet, labels_of
from mmpolyp.data.sheets import outline
from mmpolyp.deploy.outputs import Job, append_result, forget_results
from mmpolyp.errors import UserError
from mmpolyp.evaluation.counts import count_frame, to_levels
from mmpolyp.evaluation.scores import Scores, compute_scores

if TYPE_CHECKING:
    from mmpolyp.deploy.classifier import Classifier
    from mmpolyp.deploy.segmenter import Segmentation, Segmenter


def predict_files(
    jobs: Sequence[Job],
    out: Path,
    segmenter: Segmenter | None = None,
    classifier: Classifier | None = None,
    probabilities: bool = False,
) -> list[str]:
    """Write each job's files. An unreadable image does not stop the others: its problem is returned.

    The classifier gets each polyp that the segmenter finds or, with no segmenter, each whole image.
    """
    forget_results(out, jobs)
    problems = []
    for job in progress("Predicting", len(jobs), jobs):
        try:
            rgb = read_image(job.image)
        except UserError as error:
            problems.append(str(error))
            continue
        record: dict[str, Any] = {"width": rgb.shape[1], "height": rgb.shape[0]}
        if segmenter:
            result = segmenter(rgb)
            write_image(out / job.output("masks"), result.mask * np.uint8(255))
            write_image(out / job.output("overlays"), outline(rgb, result.mask))
            if probabilities:
                write_image(out / job.output("probabilities"), to_levels(result.probability))
            record.update(mask=job.output("masks").as_posix(), polyps=_polyps(result))
        if classifier:
            for polyp in record.get("polyps", [record]):
                polyp.update(asdict(classifier(rgb, polyp.get("box"))))
        append_result(out, job, record)
    return problems


def _polyps(result: Segmentation) -> list[dict[str, Any]]:
    """The mask's connected regions, largest first."""
    _, regions, statistics, _ = cv2.connectedComponentsWithStats(result.mask.astype(np.uint8))
    polyps = []
    for number, (x, y, width, height, pixels) in enumerate(statistics[1:].tolist(), start=1):
        window = np.s_[y : y + height, x : x + width]
        probability = float(result.probability[window][regions[window] == number].mean())
        polyps.append({"box": [x, y, width, height], "pixels": pixels, "probability": round(probability, 4)})
    return sorted(polyps, key=lambda polyp: -polyp["pixels"])


def score_model(segmenter: Segmenter, data: LabelledSet, protocol: str = "image") -> Scores:
    counts = []
    for frame in progress("Scoring", len(data.frames), data.frames):
        levels = to_levels(segmenter(frame.image).probability)
        labels = labels_of(frame, data.kind, data.encoding, levels.shape)
        counts.append(count_frame(frame.name, frame.patient or frame.procedure, levels, labels))
    return compute_scores(counts, protocol, segmenter.threshold, data.kind)
