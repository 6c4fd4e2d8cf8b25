"""From a model file to a network on its device."""

import threading
import warnings
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import torch
from mmengine.config import ConfigDict
from mmengine.dataset import Compose
from mmengine.device import get_device
from mmengine.model import revert_sync_batchnorm
from mmengine.registry import MODELS, DefaultScope
from torch import Tensor

from mmpolyp.data.parallel import usable_cores
from mmpolyp.deploy.interfaces import BaseClassifier, BaseSegmenter, RunOptions
from mmpolyp.engine.cuda_graphs import replay_for_inference
from mmpolyp.engine.model_file import read_model
from mmpolyp.errors import UserError


@dataclass(frozen=True)
class StoredModel:
    path: Path
    weights: dict[str, Tensor]
    config: dict[str, Any]

    @classmethod
    def read(cls, path: str | PathLike[str]) -> "StoredModel":
        return cls(Path(path), *read_model(Path(path)))

    def build(self, scope: str, packing: str, options: RunOptions) -> tuple[Any, Compose]:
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
            model.to(device_of(options)).eval()
        except (RuntimeError, AssertionError) as error:
            raise UserError(f"The device {options.device!r} cannot be used: {error}") from error
        replay_for_inference(model.backbone)
        return model, prepare


def device_of(options: RunOptions) -> str:
    return options.device or get_device()


def share_threads(options: RunOptions) -> None:
    """Give a stream's thread its part of the cores. The main thread keeps them all, also for what it does later."""
    is_stream = options.streams > 1 and threading.current_thread() is not threading.main_thread()
    if is_stream and torch.get_num_threads() != (own := usable_cores() // options.streams):
        torch.set_num_threads(own)


def load_stored(stored: StoredModel, options: RunOptions) -> BaseSegmenter | BaseClassifier:
    """Imports the host package of the model's task, and not the other."""
    if stored.config.get("task") == "classification":
        from mmpolyp.deploy.classifier import Classifier

        return Classifier(stored, options)
    from mmpolyp.deploy.segmenter import Segmenter

    return Segmenter(stored, options)
