"""Running models over many frames: to files, or to scores."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mmpolyp.data.frames import Frame
from mmpolyp.data.images import read_image, write_image
from mmpolyp.data.parallel import map_streams
from mmpolyp.data.sets import LabelledSet, labels_of
from mmpolyp.data.sheets import outline
from mmpolyp.deploy.interfaces import BaseClassifier, BaseSegmenter, Segmentation
from mmpolyp.deploy.outputs import Job, append_result, forget_results
from mmpolyp.errors import UserError
from mmpolyp.evaluation.counts import FrameCounts, count_frame, to_levels
from mmpolyp.evaluation.scores import Scores, compute_scores


def predict_files(
    jobs: Sequence[Job],
    out: Path,
    segmenter: BaseSegmenter | None = None,
    classifier: BaseClassifier | None = None,
    probabilities: bool = False,
    streams: int = 1,
) -> list[str]:
    """Write each job's files. An unreadable image does not stop the others: its problem is returned.

    The classifier gets each polyp that the segmenter finds or, with no segmenter, each whole image.
    `streams` frames are worked on at once, so that decoding, inference and writing overlap.
    """

    def predict(job: Job) -> dict[str, Any] | str:
        try:
            rgb = read_image(job.image)
        except UserError as error:
            return str(error)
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
        return record

    forget_results(out, jobs)
    problems = []
    for job, outcome in zip(jobs, map_streams("Predicting", predict, jobs, streams), strict=True):
        if isinstance(outcome, str):
            problems.append(outcome)
        else:
            append_result(out, job, outcome)
    return problems


def _polyps(result: Segmentation) -> list[dict[str, Any]]:
    """The mask's connected regions, largest first."""
    left, top, width, height = cv2.boundingRect(result.mask.view(np.uint8))
    if not width:
        return []
    around = np.s_[top : top + height, left : left + width]
    _, regions, statistics, _ = cv2.connectedComponentsWithStats(result.mask[around].astype(np.uint8))
    polyps = []
    for number, (x, y, width, height, pixels) in enumerate(statistics[1:].tolist(), start=1):
        window = np.s_[y : y + height, x : x + width]
        probability = float(result.probability[around][window][regions[window] == number].mean())
        polyps.append(
            {"box": [left + x, top + y, width, height], "pixels": pixels, "probability": round(probability, 4)}
        )
    return sorted(polyps, key=lambda polyp: -polyp["pixels"])


def score_model(segmenter: BaseSegmenter, data: LabelledSet, protocol: str = "image", streams: int = 1) -> Scores:
    def count(frame: Frame) -> FrameCounts:
        levels = to_levels(segmenter(frame.image).probability)
        labels = labels_of(frame, data.kind, data.encoding, levels.shape)
        return count_frame(frame.name, frame.patient or frame.procedure, levels, labels)

    return compute_scores(map_streams("Scoring", count, data.frames, streams), protocol, segmenter.threshold, data.kind)
