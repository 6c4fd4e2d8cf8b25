"""One frame in, one mask out."""

import warnings
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.config import ConfigDict
from mmengine.dataset import Compose, pseudo_collate
from mmengine.device import get_device
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, DefaultScope
from PIL import Image, ImageOps

from mmpolyp.data.images import read_image, to_rgb
from mmpolyp.engine.model_file import read_model
from mmpolyp.errors import UserError
from mmpolyp.seg.metric import polyp_probability
from mmpolyp.seg.plain import mask_threshold
from mmpolyp.seg.transforms import frame_results


@dataclass(frozen=True)
class Segmentation:
    """Maps of the upright frame's height and width. As an array it is the mask."""

    probability: np.ndarray
    """float32, from 0 to 1."""
    mask: np.ndarray
    """bool, True on polyp."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.mask, dtype)


class Predictor:
    """A model file, ready to call. `model` is the stock `EncoderDecoder` inside it."""

    def __init__(
        self, path: str | PathLike[str], device: str | None = None, probability_correction: bool = False
    ) -> None:
        weights, stored = read_model(Path(path))
        try:
            config = ConfigDict(stored)
            with _mmseg_scope(), warnings.catch_warnings():
                warnings.simplefilter("ignore")  # advice on configs, which is no use once a model is trained
                self.model = revert_sync_batchnorm(MODELS.build(config.model))
                self._prepare = Compose([*config.preprocessing, {"type": "PackSegInputs"}])
            self.model.load_state_dict(weights)
        except (KeyError, TypeError, ValueError, AttributeError, AssertionError, RuntimeError) as error:
            raise UserError(
                f"The model in {path} cannot be built: {error}. If it uses components of your own, "
                "import them before calling mmpolyp.load."
            ) from error
        try:
            self.model.to(device or get_device()).eval()
        except (RuntimeError, AssertionError) as error:
            raise UserError(f"The device {device!r} cannot be used: {error}") from error
        self.threshold = mask_threshold(config.model)
        self.probability_correction = probability_correction

    @torch.inference_mode()
    def __call__(self, image: str | PathLike[str] | Image.Image | np.ndarray) -> Segmentation:
        """Segment a file, a Pillow image, or a uint8 RGB array (height, width, 3)."""
        (sample,) = self.model.test_step(pseudo_collate([self._prepare(frame_results(_as_rgb(image)))]))
        probability = polyp_probability(sample.seg_logits.data, self.probability_correction)
        return Segmentation(probability, probability > self.threshold)


def _mmseg_scope() -> Any:
    if DefaultScope.get_current_instance() is None:  # overwriting needs a scope to restore
        DefaultScope.get_instance("mmseg", scope_name="mmseg")
    return DefaultScope.overwrite_default_scope("mmseg")


def _as_rgb(image: str | PathLike[str] | Image.Image | np.ndarray) -> np.ndarray:
    if isinstance(image, str | PathLike):
        return read_image(Path(image))
    if isinstance(image, Image.Image):
        return to_rgb(ImageOps.exif_transpose(image))
    array = np.asarray(image)
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise UserError(f"An array must be uint8 RGB of shape (height, width, 3), not {array.dtype} {array.shape}.")
    return array
