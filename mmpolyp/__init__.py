"""Colonoscopy models from cheap labels, for MMSegmentation and MMPretrain. Research software, not a medical device."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from os import PathLike

    from mmpolyp.deploy.interfaces import BaseClassifier, BaseSegmenter

__version__ = "0.1.0"


def load(
    model: str | PathLike[str],
    device: str | None = None,
    probability_correction: bool = False,
    fp32: bool = False,
    runtime: str | None = None,
) -> BaseSegmenter | BaseClassifier:
    """Open a `model.safetensors`, the work folder that holds one, or an exported `.onnx`. Call it on an image."""
    from pathlib import Path

    from mmpolyp.deploy.interfaces import RunOptions
    from mmpolyp.deploy.opening import open_model

    return open_model(Path(model), RunOptions(device, probability_correction, fp32, runtime))
