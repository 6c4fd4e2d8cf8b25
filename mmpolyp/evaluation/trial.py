"""What a model did on each frame of a labelled set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from mmpolyp.data.lesions import View
from mmpolyp.data.sets import LabelledSet
from mmpolyp.evaluation.counts import FrameCounts
from mmpolyp.evaluation.diagnosis import Predictions, score_predictions
from mmpolyp.evaluation.intervals import bootstrap
from mmpolyp.evaluation.mistakes import MISTAKES
from mmpolyp.evaluation.protocols import MEASURES, PROTOCOLS, has_false_alarm
from mmpolyp.evaluation.scores import Scores, compute_scores


@dataclass
class SegmenterTrial:
    data: LabelledSet
    counts: Sequence[FrameCounts]
    dice_lost: Sequence[np.ndarray]
    """Of each frame whose mask has a polyp."""
    mask_of: Callable[[np.ndarray], np.ndarray]
    threshold: float
    protocol: str = "image"

    @cached_property
    def scores(self) -> Scores:
        return self.scores_of(np.ones(len(self.counts), bool))

    def scores_of(self, members: np.ndarray) -> Scores:
        return compute_scores(compress(self.counts, members), self.protocol, self.threshold, self.data.kind)

    @cached_property
    def by_frame(self) -> np.ndarray:
        """(frames, MEASURES) under the protocol "image". NaN for a frame with no polyp."""
        rows = {frame.name: row for frame, row in PROTOCOLS["image"].rows(self.counts, self.threshold)}
        return np.array([rows.get(frame.name, np.full(len(MEASURES), np.nan)) for frame in self.counts])

    @property
    def dice(self) -> np.ndarray:
        return self.by_frame[:, 0]

    @property
    def false_alarms(self) -> list[bool]:
        return [has_false_alarm(frame, self.threshold) for frame in self.counts]

    @property
    def mistakes(self) -> dict[str, float]:
        return dict(zip(MISTAKES, np.mean(self.dice_lost, axis=0).tolist(), strict=True)) if self.dice_lost else {}

    def minus(self, other: "SegmenterTrial") -> Scores:
        """The mean difference over frames, with intervals."""
        if not (scored := ~np.isnan(self.dice)).any():
            return {**dict.fromkeys(MEASURES), "intervals": {}}
        rows = (self.by_frame - other.by_frame)[scored]
        groups = [frame.patient or index for index, frame in enumerate(compress(self.counts, scored))]
        ends = bootstrap(rows, groups, np.asarray)
        intervals = {} if ends is None else dict(zip(MEASURES, ends.tolist(), strict=True))
        return {**dict(zip(MEASURES, rows.mean(axis=0).tolist(), strict=True)), "intervals": intervals}


@dataclass
class ClassifierTrial:
    predictions: Predictions
    views: Sequence[View]
    """The frame of each row."""
    positive: str | None

    @cached_property
    def scores(self) -> Scores:
        return score_predictions(self.predictions, self.positive)
