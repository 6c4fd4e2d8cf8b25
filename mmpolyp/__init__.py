"""Colonoscopy models from cheap labels, for MMSegmentation and MMPretrain. Research software, not a medical device."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from mmpolyp.deploy.batch import Outcome
    from mmpolyp.deploy.finder import PolypFinder
    from mmpolyp.deploy.interfaces import BaseClassifier, BaseSegmenter
    from mmpolyp.deploy.zoo import ModelName

__version__ = "0.1.0"


def load(
    model: ModelName = None,
    device: str | None = None,
    probability_correction: bool = False,
    fp32: bool = False,
    runtime: str | None = None,
    classifier: ModelName = None,
    min_confidence: float | None = None,
) -> BaseSegmenter | BaseClassifier | PolypFinder:
    """Open a model file, a work folder or a zoo's name; by default, the bundled segmenter. Call it on an image.

    With `classifier`, each of a result's `polyps` has a class, or is "uncertain" below `min_confidence` (0.7).
    """
    from mmpolyp.deploy.finder import open_finder
    from mmpolyp.deploy.interfaces import RunOptions
    from mmpolyp.deploy.opening import open_model

    options = RunOptions(device, probability_correction, fp32, runtime)
    return open_model(model, options) if classifier is None else open_finder(model, classifier, options, min_confidence)


def predict(
    source: str | PathLike[str],
    out: str | PathLike[str],
    model: ModelName = None,
    classifier: ModelName = None,
    min_confidence: float | None = None,
    overlays: bool = True,
    overwrite: bool = False,
    device: str | None = None,
) -> Outcome:
    """What `mmpolyp predict` does for an image, a video or a folder. Gives the `tracks`, and any files' `problems`."""
    from pathlib import Path

    from mmpolyp.deploy import prediction
    from mmpolyp.deploy.interfaces import RunOptions

    settings = {"overlays": overlays, "overwrite": overwrite}
    return prediction.predict(
        Path(source), Path(out), model, classifier, RunOptions(device), min_confidence, **settings
    )
