"""What a loaded model offers, whichever engine runs it. No torch."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image, ImageOps

from mmpolyp.console import progress
from mmpolyp.data.field_of_view import view_window
from mmpolyp.data.images import read_image, to_rgb
from mmpolyp.data.lesions import Box, Lesion, Modality, views_of
from mmpolyp.data.parallel import worker_count
from mmpolyp.deploy.polyps import Polyp, find_polyps
from mmpolyp.errors import UserError
from mmpolyp.evaluation.diagnosis import Predictions

ImageSource = str | PathLike[str] | Image.Image | np.ndarray
_BATCH_SIZE = 16


@dataclass(frozen=True)
class RunOptions:
    device: str | None = None
    probability_correction: bool = False
    fp32: bool = False
    runtime: str | None = None
    """torch, openvino or onnxruntime. None is the fastest."""
    frames: int = 1
    """How many are waiting."""

    @property
    def streams(self) -> int:
        """Threads that run the model at once, each on a frame of its own, which beats sharing one frame's work."""
        return min(max(self.frames, 1), worker_count())

    def allows_bf16(self, task: str) -> bool:
        """Never for a classifier, whose calibrated probabilities are its result."""
        return not self.fp32 and task == "segmentation"


DEFAULTS = RunOptions()


@dataclass(frozen=True)
class Segmentation:
    """Maps of the upright frame's height and width. As an array it is the mask."""

    probability: np.ndarray
    """float32, from 0 to 1."""
    mask: np.ndarray
    """bool, True on polyp."""

    @cached_property
    def polyps(self) -> list[Polyp]:
        """The mask's connected regions, largest first."""
        return find_polyps(self.mask, self.probability)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.mask, dtype)


@dataclass(frozen=True)
class Classification:
    label: str
    """The likeliest class."""
    probabilities: dict[str, float]
    """By class."""


class BaseSegmenter(ABC):
    task: Literal["segmentation"] = "segmentation"
    threshold: float
    crops_to_view: bool
    """Whether black borders and side panels are left out, and count as background."""

    @abstractmethod
    def probability(self, rgb: np.ndarray) -> np.ndarray:
        """Of each pixel."""

    def __call__(self, image: ImageSource) -> Segmentation:
        """Segment a file, a Pillow image, or a uint8 RGB array (height, width, 3)."""
        rgb = as_rgb(image)
        view = view_window(rgb) if self.crops_to_view else np.s_[:, :]
        probability = inside = self.probability(rgb[view])
        if inside.shape != rgb.shape[:2]:
            probability = np.zeros(rgb.shape[:2], np.float32)
            probability[view] = inside
        return Segmentation(probability, probability > self.threshold)


class BaseClassifier(ABC):
    task: Literal["classification"] = "classification"

    def __init__(self, config: Mapping[str, Any]) -> None:
        self.classes: list[str] = config["classes"]
        self.positive_class: str | None = config["positive_class"]
        self.modality: Modality = config["modality"]
        self.crop_margin: float | None = config.get("crop_margin", 0.0)
        """What its training crops show around a polyp, as a share of the polyp's side. None is whole frames."""

    @abstractmethod
    def probabilities(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        """(crops, classes), calibrated."""

    def __call__(self, image: ImageSource, box: Sequence[int] | None = None) -> Classification:
        """Classify a file, a Pillow image or a uint8 RGB array: a polyp's crop, or a frame and its x, y, w, h."""
        (row,) = self.probabilities([crop_of(image, box)])
        return Classification(self.classes[row.argmax()], dict(zip(self.classes, row.tolist(), strict=True)))

    def predict_lesions(self, lesions: Sequence[Lesion]) -> Predictions:
        """A row for each frame of the model's modality."""
        views = views_of(lesions, self.modality)
        batches = [views[start : start + _BATCH_SIZE] for start in range(0, len(views), _BATCH_SIZE)]
        rows = [
            self.probabilities([crop_of(view.image, view.box) for _, view in batch])
            for batch in progress("Classifying batches", len(batches), batches)
        ]
        probabilities = np.concatenate([np.empty((0, len(self.classes))), *rows])
        return Predictions(self.classes, [lesion for lesion, _ in views], probabilities)


def as_rgb(image: ImageSource) -> np.ndarray:
    if isinstance(image, str | PathLike):
        return read_image(Path(image))
    if isinstance(image, Image.Image):
        return to_rgb(ImageOps.exif_transpose(image))
    array = np.asarray(image)
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise UserError(f"An array must be uint8 RGB of shape (height, width, 3), not {array.dtype} {array.shape}.")
    return array


def crop_of(image: ImageSource, box: Sequence[int] | None) -> np.ndarray:
    rgb = as_rgb(image)
    if box is None:
        return rgb
    window = Box(*(round(number) for number in box))
    if min(window.width, window.height) < 1 or not window.fits(rgb.shape[1], rgb.shape[0]):
        raise UserError(f"The box {list(box)} is not x, y, width and height inside {rgb.shape[1]}x{rgb.shape[0]}.")
    return window.crop(rgb)
