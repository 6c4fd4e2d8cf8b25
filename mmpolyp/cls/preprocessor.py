"""The stock preprocessor, for batches that may hold a second modality, with augmentation on the device."""

from typing import Any

import numpy as np
import torch
from mmpretrain.models import ClsDataPreprocessor
from torch import Tensor

from mmpolyp.engine.randomness import step_rng
from mmpolyp.ops.warp import random_matrices, sample_affine
from mmpolyp.registry import MODELS


@MODELS.register_module()
class PairDataPreProcessor(ClsDataPreprocessor):
    """Takes `ClsDataPreprocessor`'s arguments. Training crops are flipped, turned, zoomed and shifted at random.

    Args:
        augment: `degrees`, `zoom` and `shift`, as `RotateAndZoom` takes them. None turns augmentation off.
    """

    def __init__(self, augment: dict[str, float] | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.augment = augment
        self._non_blocking = True

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        if training:  # the stock class would move the labels with a blocking copy
            data = {**data, "data_samples": self.cast_data(data["data_samples"])}
        batch = super().forward(data, training)
        if training:
            batch["inputs"] = self._augmented(batch["inputs"], step_rng("student", per_process=True))
        if training and "teacher_inputs" in data:
            teacher_inputs = super().forward({"inputs": data["teacher_inputs"]})["inputs"]
            batch["teacher_inputs"] = self._augmented(teacher_inputs, step_rng("teacher", per_process=True))
            batch["paired"] = torch.as_tensor(data["paired"], dtype=torch.float32).to(self.device, non_blocking=True)
        return batch

    def _augmented(self, images: Tensor, rng: np.random.Generator) -> Tensor:
        if self.augment is None:
            return images
        matrices = random_matrices(rng, images, **self.augment)
        for axis in (0, 1):
            signs = torch.as_tensor(rng.choice([-1, 1], (len(images), 1)))
            matrices[:, :, axis] *= signs.to(matrices, non_blocking=True)
        with torch.autocast(images.device.type, enabled=False):
            return sample_affine(images, matrices, "reflection")
