"""Polyp segmentation from scribbles, as an MMSegmentation plugin. Research software, not a medical device."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from mmpolyp.deploy.predictor import Predictor

__version__ = "0.1.0"


def load(model: str | PathLike[str], device: str | None = None, probability_correction: bool = False) -> Predictor:
    """Open a `model.safetensors`, or the work folder that holds one. Call the result on an image."""
    from mmpolyp.deploy.predictor import Predictor

    return Predictor(model, device, probability_correction)
