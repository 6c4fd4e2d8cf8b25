"""The stock preprocessor, with batch augmentations that it does not build by itself."""

import copy
from collections.abc import Sequence
from typing import Any

import torch
from mmengine.structures import PixelData
from mmseg.models import SegDataPreProcessor
from mmseg.registry import MODELS as MMSEG_MODELS
from mmseg.structures import SegDataSample
from torch import Tensor

from mmpolyp.engine.randomness import step_rng
from mmpolyp.registry import MODELS

PSEUDO_LABELS = "pseudo_labels"
"""A sample's field of further labels, which are augmented with the frame."""


@MODELS.register_module()
class PolypDataPreProcessor(SegDataPreProcessor):
    """Takes `SegDataPreProcessor`'s arguments, with ImageNet's statistics and BGR input as defaults.

    Args:
        batch_augments: Configs of the augmentations that training batches pass, in order.
    """

    def __init__(self, batch_augments: Sequence[dict[str, Any]] | None = None, **kwargs: Any) -> None:
        defaults = {
            "mean": (123.675, 116.28, 103.53),
            "std": (58.395, 57.12, 57.375),
            "size_divisor": None if kwargs.get("size") else 1,
        }
        swaps_channels = kwargs.pop("bgr_to_rgb", True) | kwargs.pop("rgb_to_bgr", False)
        super().__init__(**{**defaults, **kwargs})
        self.augments = [MMSEG_MODELS.build(dict(augment)) for augment in batch_augments or ()]
        # The stock copy and the stock channel swap, which indexes by a list, both wait for the device.
        self._non_blocking = True
        self._swaps_channels = swaps_channels

    def forward(self, data: dict[str, Any], training: bool = False) -> dict[str, Any]:
        if self._swaps_channels:
            data = {**data, "inputs": [image.flip(0) for image in self.cast_data(data["inputs"])]}
        batch = super().forward(data, training)
        if training and self.augments:
            with torch.autocast(batch["inputs"].device.type, enabled=False):
                batch["inputs"] = self._augment(batch["inputs"], batch["data_samples"])
        return batch

    def _augment(self, inputs: Tensor, samples: list[SegDataSample]) -> Tensor:
        originals = ((inputs * self.std + self.mean) / 255).clamp(0, 1)
        rng = step_rng("augment", per_process=True)
        for field in [field for field in (PSEUDO_LABELS, "gt_sem_seg") if field in samples[0]]:
            images, labels = originals, torch.cat([sample.get(field).data for sample in samples])
            draws = copy.deepcopy(rng)  # the same for each field
            for augment in self.augments:
                images, labels = augment(images, labels, draws)
            for sample, label in zip(samples, labels, strict=True):
                setattr(sample, field, PixelData(data=label[None]))
        return (images * 255 - self.mean) / self.std
