"""One frame in, one mask out."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from mmengine.dataset import pseudo_collate

from mmpolyp.deploy.loading import ImageSource, StoredModel, as_rgb
from mmpolyp.engine.transforms import frame_results
from mmpolyp.seg.metric import polyp_probability
from mmpolyp.seg.plain import mask_threshold


@dataclass(frozen=True)
class Segmentation:
    """Maps of the upright frame's height and width. As an array it is the mask."""

    probability: np.ndarray
    """float32, from 0 to 1."""
    mask: np.ndarray
    """bool, True on polyp."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.mask, dtype)


class Segmenter:
    """A model file, ready to call. `model` is the stock `EncoderDecoder` inside it."""

    task: Literal["segmentation"] = "segmentation"

    def __init__(self, stored: StoredModel, device: str | None = None, probability_correction: bool = False) -> None:
        self.model, self._prepare = stored.build("mmseg", "PackSegInputs", device)
        self.threshold = mask_threshold(stored.config["model"])
        self.probability_correction = probability_correction

    @torch.inference_mode()
    def __call__(self, image: ImageSource) -> Segmentation:
        """Segment a file, a Pillow image, or a uint8 RGB array (height, width, 3)."""
        (sample,) = self.model.test_step(pseudo_collate([self._prepare(frame_results(as_rgb(image)))]))
        probability = polyp_probability(sample.seg_logits.data, self.probability_correction)
        return Segmentation(probability, probability > self.threshold)
