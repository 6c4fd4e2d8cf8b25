"""From a model file to a network on its device, and from what a caller passes to pixels."""

import warnings
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import ConfigDict
from mmengine.dataset import Compose
from mmengine.device import get_device
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, DefaultScope
from PIL import Image, ImageOps
from torch import Tensor

from mmpolyp.data.images import read_image, to_rgb
from mmpolyp.engine.model_file import read_model
from mmpolyp.errors import UserError

ImageSource = str | PathLike[str] | Image.Image | np.ndarray


@dataclass(frozen=True)
class StoredModel:
    path: Path
    weights: dict[str, Tensor]
    config: dict[str, Any]

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "StoredModel":
        return cls(Path(path), *read_model(Path(path)))

    def build(self, scope: str, packing: str, device: str | None) -> tuple[Any, Compose]:
        """The network, and the pipeline that prepares a loaded frame for it."""
        if DefaultScope.get_current_instance() is None:  # overwriting needs a scope to restore
            DefaultScope.get_instance(scope, scope_name=scope)
        try:
            config = ConfigDict(self.config)
            with DefaultScope.overwrite_default_scope(scope), warnings.catch_warnings():
                warnings.simplefilter("ignore")  # advice on configs, which is no use once a model is trained
                model = revert_sync_batchnorm(MODELS.build(config.model))
                prepare = Compose([*config.preprocessing, {"type": packing}])
            model.load_state_dict(self.weights)
        except (KeyError, TypeError, ValueError, AttributeError, AssertionError, RuntimeError) as error:
            raise UserError(
                f"The model in {self.path} cannot be built: {error}. If it uses components of your own, "
                "import them before calling mmpolyp.load."
            ) from error
        try:
            return model.to(device or get_device()).eval(), prepare
        except (RuntimeError, AssertionError) as error:
            raise UserError(f"The device {device!r} cannot be used: {error}") from error


def as_rgb(image: ImageSource) -> np.ndarray:
    if isinstance(image, str | PathLike):
        return read_image(Path(image))
    if isinstance(image, Image.Image):
        return to_rgb(ImageOps.exif_transpose(image))
    array = np.asarray(image)
    if array.dtype != np.uint8 or array.ndim != 3 or array.shape[2] != 3 or not array.size:
        raise UserError(f"An array must be uint8 RGB of shape (height, width, 3), not {array.dtype} {array.shape}.")
    return array
