"""SAM 2.1 (Ravi et al., 2024) as a pseudo-labeller, prompted by the strokes."""

from functools import cached_property
from importlib.util import find_spec
from typing import Any

import numpy as np
import torch
from mmengine.device import get_device
from torch import Tensor

from mmpolyp.data.images import resize_image
from mmpolyp.data.labels import BACKGROUND
from mmpolyp.data.prompts import Stroke, polyp_strokes, spread_points
from mmpolyp.engine.precision import has_fast_bf16
from mmpolyp.errors import UserError
from mmpolyp.ops.logits import resize
from mmpolyp.registry import MODELS

_MEAN, _STD = np.array([123.675, 116.28, 103.53], np.float32), np.array([58.395, 57.12, 57.375], np.float32)
_PROMPT_SETS = ((3, 0), (6, 0), (6, 3))
"""Points on the polyp's stroke, and on the background's."""


@MODELS.register_module()
class SamLabeller:
    """Each polyp stroke gets the majority of three masks. Each is the candidate that best fits the stroke.

    Args:
        model_name: A hub name, or a folder with such a model's `config.json` and `model.safetensors`.
        reach: A candidate loses by its share beyond this many stroke lengths from the stroke.
    """

    def __init__(self, model_name: str = "facebook/sam2.1-hiera-base-plus", reach: float = 0.7) -> None:
        if not find_spec("transformers"):
            raise UserError("SAM needs the extra `sam`: pip install transformers")
        self.model_name = model_name
        self.reach = reach
        self.device = get_device()

    @cached_property
    def _model(self) -> Any:
        from transformers import Sam2Model, logging

        logging.set_verbosity_error()  # the files also hold a video memory, which is not used
        logging.disable_progress_bar()
        try:
            model, report = Sam2Model.from_pretrained(self.model_name, use_safetensors=True, output_loading_info=True)
        except Exception as error:  # the hub's client raises many types
            raise UserError(
                f"{self.model_name} could not be loaded ({type(error).__name__}). Fetch its folder on another "
                "machine, and add --cfg-options pseudo_labeller.model_name=FOLDER"
            ) from error
        if report["missing_keys"]:
            raise UserError(f"{self.model_name} is no SAM 2 model.")
        return model.to(self.device).eval()

    @torch.inference_mode()
    def __call__(self, rgb: np.ndarray, labels: np.ndarray) -> np.ndarray:
        mask = np.zeros(labels.shape, bool)
        if strokes := polyp_strokes(labels):
            embeddings, background = self._embed(rgb), Stroke(labels == BACKGROUND).points
            for stroke in strokes:
                votes = [self._best_mask(embeddings, stroke, background, *counts) for counts in _PROMPT_SETS]
                mask |= np.mean(votes, axis=0) > 0.5
        return mask

    @property
    def _side(self) -> int:
        return self._model.config.prompt_encoder_config.image_size

    def _embed(self, rgb: np.ndarray) -> list[Tensor]:
        pixels = torch.from_numpy((resize_image(rgb, (self._side, self._side)) - _MEAN) / _STD)
        with torch.autocast(self.device, torch.bfloat16, has_fast_bf16(self.device)):
            levels = self._model.get_image_embeddings(pixels.permute(2, 0, 1)[None].to(self.device))
        return [level.float() for level in levels]

    def _best_mask(
        self, embeddings: list[Tensor], stroke: Stroke, background: np.ndarray, inside: int, outside: int
    ) -> np.ndarray:
        points = spread_points(stroke.points, inside)
        if outside and len(background):
            points = np.concatenate([points, spread_points(background, outside)])
        shape = stroke.pixels.shape
        output = self._model(
            image_embeddings=embeddings,
            input_points=torch.tensor(points * self._side / shape[::-1]).to(embeddings[0])[None, None],
            input_labels=(torch.arange(len(points), device=self.device) < inside).long()[None, None],
        )
        candidates = (resize(output.pred_masks[0], shape, align_corners=False)[0] > 0).cpu().numpy()
        return candidates[(output.iou_scores[0, 0].cpu().numpy() + stroke.fit(candidates, self.reach)).argmax()]
