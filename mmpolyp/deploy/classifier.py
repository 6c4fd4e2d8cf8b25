"""A classifier's model file, run by torch."""

from collections.abc import Sequence

import numpy as np
import torch
from mmengine.dataset import default_collate
from torch import Tensor

from mmpolyp.cls.distiller import classify, last_map
from mmpolyp.deploy.interfaces import DEFAULTS, BaseClassifier, RunOptions
from mmpolyp.deploy.loading import StoredModel, share_threads
from mmpolyp.engine.transforms import frame_results


class Classifier(BaseClassifier):
    """`model` is the stock `ImageClassifier` inside the file."""

    def __init__(self, stored: StoredModel, options: RunOptions = DEFAULTS) -> None:
        super().__init__(stored.config)
        self.model, self._prepare = stored.build("mmpretrain", "PackInputs", options)
        self._options = options
        self.temperature: float = stored.config.get("temperature") or 1.0

    @torch.inference_mode()
    def feature_maps(self, crops: Sequence[np.ndarray]) -> Tensor:
        share_threads(self._options)
        batch = default_collate([self._prepare(frame_results(crop)) for crop in crops])
        return last_map(self.model, self.model.data_preprocessor(batch)["inputs"])

    @torch.inference_mode()
    def logits(self, crops: Sequence[np.ndarray]) -> Tensor:
        """(crops, classes) on the CPU, before calibration."""
        return classify(self.model, self.feature_maps(crops)).float().cpu()

    def probabilities(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        return (self.logits(crops).double() / self.temperature).softmax(dim=1).numpy()
