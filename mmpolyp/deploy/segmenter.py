"""A segmenter's model file, run by torch."""

from typing import Any

import numpy as np
import torch
from mmengine.dataset import pseudo_collate
from torch import Tensor, nn

from mmpolyp.deploy.interfaces import DEFAULTS, BaseSegmenter, RunOptions
from mmpolyp.deploy.loading import StoredModel, share_threads
from mmpolyp.engine.precision import has_fast_bf16
from mmpolyp.engine.transforms import frame_results
from mmpolyp.seg.metric import polyp_probability
from mmpolyp.seg.plain import mask_threshold


class Segmenter(BaseSegmenter):
    """`model` is the stock `EncoderDecoder` inside the file."""

    def __init__(self, stored: StoredModel, options: RunOptions = DEFAULTS) -> None:
        self.model, self._prepare = stored.build("mmseg", "PackSegInputs", options)
        self.threshold = mask_threshold(stored.config["model"])
        self.crops_to_view = stored.config.get("crop_to_view", False)
        self._options = options
        device_type = next(self.model.parameters()).device.type
        if options.allows_bf16(self.task) and has_fast_bf16(device_type):
            _run_backbone_in_bf16(self.model, device_type)

    @torch.inference_mode()
    def probability(self, rgb: np.ndarray) -> np.ndarray:
        share_threads(self._options)
        (sample,) = self.model.test_step(pseudo_collate([self._prepare(frame_results(rgb))]))
        return polyp_probability(sample.seg_logits.data, self._options.probability_correction)


def _run_backbone_in_bf16(model: Any, device_type: str) -> None:
    """The head stays in fp32, so that probabilities keep their resolution."""
    for module in model.backbone.modules():
        if type(module) in (nn.Conv2d, nn.Linear):  # else autocast would convert them for each frame
            module.bfloat16()
    extract = model.extract_feat

    def extract_feat(images: Tensor) -> list[Tensor]:
        with torch.autocast(device_type, torch.bfloat16):
            return [level.float() for level in extract(images)]

    model.extract_feat = extract_feat
