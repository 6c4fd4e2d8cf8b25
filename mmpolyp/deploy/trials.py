"""Running a model on labelled frames."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from mmpolyp.console import notify
from mmpolyp.data.frames import Frame
from mmpolyp.data.labels import POLYP
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.lesion_sets import checked_lesions
from mmpolyp.data.lesions import views_of
from mmpolyp.data.parallel import map_streams
from mmpolyp.data.sets import LabelledSet, checked_set, labels_of
from mmpolyp.deploy.interfaces import BaseSegmenter, RunOptions
from mmpolyp.deploy.opening import open_model, task_of
from mmpolyp.evaluation.counts import FrameCounts, count_frame, to_levels
from mmpolyp.evaluation.mistakes import dice_lost
from mmpolyp.evaluation.trial import ClassifierTrial, SegmenterTrial


def run_trial(
    path: Path,
    source: Path,
    options: RunOptions,
    split: str = "test",
    protocol: str = "image",
    scribble_encoding: str | None = None,
) -> SegmenterTrial | ClassifierTrial:
    """The model's task decides how `source` is read."""
    if task_of(path) == "classification":
        model: Any = open_model(path, options)
        lesions = checked_lesions(source, model.classes, [model.modality])
        for notice in lesions.notices:
            notify(notice)
        views = [view for _, view in views_of(lesions.lesions, model.modality)]
        return ClassifierTrial(model.predict_lesions(lesions.lesions), views, model.positive_class)
    data = checked_set(list_frames(source, split), "auto", split, 0, scribble_encoding)
    for notice in data.notices:
        notify(notice)
    options = replace(options, frames=len(data.frames))
    model = open_model(path, options)
    return try_segmenter(model, data, protocol, options.streams)


def try_segmenter(
    segmenter: BaseSegmenter, data: LabelledSet, protocol: str = "image", streams: int = 1
) -> SegmenterTrial:
    def measure(frame: Frame) -> tuple[FrameCounts, np.ndarray | None]:
        result = segmenter(frame.image)
        labels = labels_of(frame, data.kind, data.encoding, result.mask.shape)
        counts = count_frame(frame.name, frame.patient or frame.procedure, to_levels(result.probability), labels)
        return counts, dice_lost(result.mask, labels == POLYP) if data.kind == "mask" and counts.polyp.any() else None

    measured = list(map_streams("Scoring", measure, data.frames, streams))
    counts, lost = [each for each, _ in measured], [each for _, each in measured if each is not None]
    return SegmenterTrial(data, counts, lost, lambda rgb: segmenter(rgb).mask, segmenter.threshold, protocol)
