"""Colonoscopy models from cheap labels, for MMSegmentation and MMPretrain. Research software, not a medical device."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from mmpolyp.deploy.classifier import Classifier
    from mmpolyp.deploy.segmenter import Segmenter

__version__ = "0.1.0"


def load(
    model: str | PathLike[str], device: str | None = None, probability_correction: bool = False
) -> Segmenter | Classifier:
    """Open a `model.safetensors`, or the work folder that holds one. Call the result on an image."""
    from mmpolyp.deploy.loading import StoredModel

    stored = StoredModel.read(model)
    if stored.config.get("task") == "classification":
        from mmpolyp.deploy.classifier import Classifier

        return Classifier(stored, device)
    from mmpolyp.deploy.segmenter import Segmenter

    return Segmenter(stored, device, probability_correction)
