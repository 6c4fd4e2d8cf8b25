"""One crop in, one class out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from mmengine.dataset import default_collate
from torch import Tensor

from mmpolyp.cls.distiller import classify, last_map
from mmpolyp.console import progress
from mmpolyp.data.lesions import Box, Lesion, Modality, views_of
from mmpolyp.deploy.loading import ImageSource, StoredModel, as_rgb
from mmpolyp.engine.transforms import frame_results
from mmpolyp.errors import UserError
from mmpolyp.evaluation.diagnosis import Predictions

_BATCH_SIZE = 16


@dataclass(frozen=True)
class Classification:
    label: str
    """The likeliest class."""
    probabilities: dict[str, float]
    """By class."""


class Classifier:
    """A model file, ready to call. `model` is the stock `ImageClassifier` inside it."""

    task: Literal["classification"] = "classification"

    def __init__(self, stored: StoredModel, device: str | None = None) -> None:
        self.model, self._prepare = stored.build("mmpretrain", "PackInputs", device)
        self.classes: list[str] = stored.config["classes"]
        self.positive_class: str | None = stored.config["positive_class"]
        self.modality: Modality = stored.config["modality"]
        self.temperature: float = stored.config.get("temperature") or 1.0

    def __call__(self, image: ImageSource, box: Sequence[int] | None = None) -> Classification:
        """Classify a file, a Pillow image or a uint8 RGB array: a polyp's crop, or a frame and its x, y, w, h."""
        probabilities = self._calibrated(self.logits([crop_of(image, box)]))[0].tolist()
        return Classification(
            self.classes[np.argmax(probabilities)], dict(zip(self.classes, probabilities, strict=True))
        )

    @torch.inference_mode()
    def feature_maps(self, crops: Sequence[np.ndarray]) -> Tensor:
        batch = default_collate([self._prepare(frame_results(crop)) for crop in crops])
        return last_map(self.model, self.model.data_preprocessor(batch)["inputs"])

    @torch.inference_mode()
    def logits(self, crops: Sequence[np.ndarray]) -> Tensor:
        """(crops, classes) on the CPU, before calibration."""
        return classify(self.model, self.feature_maps(crops)).float().cpu()

    def lesion_logits(self, lesions: Sequence[Lesion]) -> Tensor:
        """A row for each frame of the model's modality, in the order of `views_of`."""
        views = [view for _, view in views_of(lesions, self.modality)]
        batches = [views[start : start + _BATCH_SIZE] for start in range(0, len(views), _BATCH_SIZE)]
        rows = [
            self.logits([crop_of(view.image, view.box) for view in batch])
            for batch in progress("Classifying batches", len(batches), batches)
        ]
        return torch.cat([torch.empty(0, len(self.classes)), *rows])

    def predict_lesions(self, lesions: Sequence[Lesion]) -> Predictions:
        owners = [lesion for lesion, _ in views_of(lesions, self.modality)]
        return Predictions(self.classes, owners, self._calibrated(self.lesion_logits(lesions)))

    def _calibrated(self, logits: Tensor) -> np.ndarray:
        return (logits.double() / self.temperature).softmax(dim=1).numpy()


def crop_of(image: ImageSource, box: Sequence[int] | None) -> np.ndarray:
    rgb = as_rgb(image)
    if box is None:
        return rgb
    window = Box(*(round(number) for number in box))
    if min(window.width, window.height) < 1 or not window.fits(rgb.shape[1], rgb.shape[0]):
        raise UserError(f"The box {list(box)} is not x, y, width and height inside {rgb.shape[1]}x{rgb.shape[0]}.")
    return window.crop(rgb)
