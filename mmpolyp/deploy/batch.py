"""Running a model over many frames: to files, or to scores."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mmpolyp.console import progress
from mmpolyp.data.images import read_image, write_image
from mmpolyp.data.sets import LabelledSet, labels_of
from mmpolyp.deploy.outputs import Job, append_result, forget_results
from mmpolyp.deploy.overlay import draw_overlay
from mmpolyp.deploy.predictor import Predictor, Segmentation
from mmpolyp.errors import UserError
from mmpolyp.evaluation.counts import count_frame, to_levels
from mmpolyp.evaluation.scores import Scores, compute_scores


def predict_files(predictor: Predictor, jobs: Sequence[Job], out: Path, probabilities: bool = False) -> list[str]:
    """Write each job's files. An unreadable image does not stop the others: its problem is returned."""
    forget_results(out, jobs)
    problems = []
    for job in progress("Predicting", len(jobs), jobs):
        try:
            rgb = read_image(job.image)
        except UserError as error:
            problems.append(str(error))
            continue
        result = predictor(rgb)
        write_image(out / job.output("masks"), result.mask * np.uint8(255))
        write_image(out / job.output("overlays"), draw_overlay(rgb, result.mask))
        if probabilities:
            write_image(out / job.output("probabilities"), to_levels(result.probability))
        append_result(out, job, _measure(result))
    return problems


def _measure(result: Segmentation) -> dict[str, Any]:
    height, width = result.mask.shape
    _, regions, statistics, _ = cv2.connectedComponentsWithStats(result.mask.astype(np.uint8))
    polyps = [
        {
            "box": [x, y, w, h],
            "pixels": pixels,
            "probability": round(
                float(result.probability[y : y + h, x : x + w][regions[y : y + h, x : x + w] == number].mean()),
                4,
            ),
        }
        for number, (x, y, w, h, pixels) in enumerate(statistics[1:].tolist(), start=1)
    ]
    return {"width": width, "height": height, "polyps": sorted(polyps, key=lambda polyp: -polyp["pixels"])}


def score_model(predictor: Predictor, data: LabelledSet, protocol: str = "image") -> Scores:
    counts = []
    for frame in progress("Scoring", len(data.frames), data.frames):
        levels = to_levels(predictor(frame.image).probability)
        labels = labels_of(frame, data.kind, data.encoding, levels.shape)
        counts.append(count_frame(frame.name, frame.patient, levels, labels))
    return compute_scores(counts, protocol, predictor.threshold, data.kind)
