"""Segment, then classify."""

from dataclasses import dataclass

import numpy as np

from mmpolyp.deploy.interfaces import BaseClassifier, BaseSegmenter, ImageSource, RunOptions, Segmentation, as_rgb
from mmpolyp.deploy.opening import open_model
from mmpolyp.deploy.polyps import MIN_CONFIDENCE, Polyp, verdict
from mmpolyp.deploy.zoo import ModelName
from mmpolyp.errors import UserError


@dataclass(frozen=True)
class PolypFinder:
    segmenter: BaseSegmenter
    classifier: BaseClassifier | None = None
    min_confidence: float = MIN_CONFIDENCE

    def __call__(self, image: ImageSource) -> Segmentation:
        """The segmenter's result, with a `label` and `probabilities` on each of its `polyps`."""
        result = self.segmenter(rgb := as_rgb(image))
        for polyp in result.polyps if self.classifier else ():
            polyp.probabilities = self.classify(rgb, polyp)
            polyp.label = verdict(polyp.probabilities, self.min_confidence)
        return result

    def classify(self, rgb: np.ndarray, polyp: Polyp) -> dict[str, float]:
        assert self.classifier
        margin = self.classifier.crop_margin
        box = None if margin is None else polyp.box.widened(margin, rgb.shape[1], rgb.shape[0])
        return self.classifier(rgb, box).probabilities


def open_finder(
    model: ModelName, classifier: ModelName, options: RunOptions, min_confidence: float | None = None
) -> PolypFinder | BaseClassifier:
    """A classifier as `model` stays by itself, for whole images."""
    min_confidence = MIN_CONFIDENCE if min_confidence is None else min_confidence
    if not 0 <= min_confidence <= 1:
        raise UserError(f"The least confidence is a probability from 0 to 1, not {min_confidence}.")
    first = open_model(model, options)
    if classifier is None:
        return PolypFinder(first) if first.task == "segmentation" else first
    second = open_model(classifier, options)
    if first.task != "segmentation" or second.task != "classification":
        raise UserError("With --classifier, --model must be a segmenter and --classifier a classifier.")
    return PolypFinder(first, second, min_confidence)
