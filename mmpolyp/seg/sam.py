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
from mmpolyp.data.prompts import Stroke, box_around, dice_with, polyp_strokes, spread_points
from mmpolyp.engine.precision import has_fast_bf16
from mmpolyp.errors import UserError
from mmpolyp.ops.logits import resize
from mmpolyp.registry import MODELS

_MEAN, _STD = np.array([123.675, 116.28, 103.53], np.float32), np.array([58.395, 57.12, 57.375], np.float32)
_OUTSIDE, _INSIDE, _CORNERS = 0, 1, (2, 3)
_CANDIDATES = 3


@MODELS.register_module()
class SamLabeller:
    """Each polyp stroke gets the majority of five masks, from points on the strokes and from boxes.

    Each is the candidate that best fits the strokes, and the guide's blob if the recipe has a `guide`. A guide also
    sets `stretch`: the boxes and the reach are those of strokes so many times as long.

    Args:
        model_name: A hub name, or a folder with such a model's `config.json` and `model.safetensors`.
        reach: A candidate loses by its share beyond this many stroke lengths from the stroke.
        size: The side at which SAM sees a frame, a multiple of 128. Its own 1024 is finer, and five times as slow.
    """

    def __init__(
        self, model_name: str = "facebook/sam2.1-hiera-base-plus", reach: float = 0.7, size: int = 512
    ) -> None:
        if not find_spec("transformers"):
            raise UserError("SAM needs the extra `sam`: pip install transformers")
        self.model_name = model_name
        self.reach = reach
        self.size = size
        self.stretch = 1.0
        self.device = get_device()

    @cached_property
    def _model(self) -> Any:
        from transformers import Sam2Config, Sam2Model, logging

        logging.set_verbosity_error()  # the files also hold a video memory, which is not used
        logging.disable_progress_bar()
        try:
            config = Sam2Config.from_pretrained(self.model_name)
            config.prompt_encoder_config.image_size = self.size
            config.vision_config.backbone_feature_sizes = [[self.size // stride] * 2 for stride in (4, 8, 16)]
            model, report = Sam2Model.from_pretrained(
                self.model_name, config=config, dtype=torch.float32, use_safetensors=True, output_loading_info=True
            )
        except Exception as error:  # the hub's client raises many types
            raise UserError(
                f"{self.model_name} could not be loaded ({type(error).__name__}). Fetch its folder on another "
                "machine, and add --cfg-options pseudo_labeller.model_name=FOLDER"
            ) from error
        if report["missing_keys"]:
            raise UserError(f"{self.model_name} is no SAM 2 model.")
        return model.to(self.device).eval()

    @torch.inference_mode()
    def __call__(self, rgb: np.ndarray, labels: np.ndarray, guide: np.ndarray | None = None) -> np.ndarray:
        """`guide` is a network's mask. It stands as it is in a frame with no polyp stroke."""
        mask = np.zeros(labels.shape, bool)
        if not (strokes := polyp_strokes(labels)):
            return mask if guide is None else guide
        embeddings, background = self._embed(rgb), Stroke(labels == BACKGROUND)
        for stroke in strokes:
            blob = None if guide is None else stroke.region_in(guide)
            prompts = _prompts(stroke, background, blob, self.stretch)
            candidates, scores = self._candidates(embeddings, prompts, labels.shape)
            likeness = 0 if blob is None else dice_with(candidates, blob)
            scores += stroke.fit(candidates, self.reach * self.stretch) + likeness
            scores -= candidates[:, background.pixels].sum(axis=1) / max(len(background.points), 1)
            best = scores.reshape(-1, _CANDIDATES).argmax(axis=1)
            mask |= stroke.consensus(candidates[best + _CANDIDATES * np.arange(len(best))])
        return mask

    def _embed(self, rgb: np.ndarray) -> list[Tensor]:
        pixels = torch.from_numpy((resize_image(rgb, (self.size, self.size)) - _MEAN) / _STD)
        with torch.autocast(self.device, torch.bfloat16, has_fast_bf16(self.device)):
            return self._model.get_image_embeddings(pixels.permute(2, 0, 1)[None].to(self.device))

    def _candidates(
        self, embeddings: list[Tensor], prompts: np.ndarray, shape: tuple[int, ...]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each prompt's masks in turn, and SAM's own estimate of their IoU."""
        points = torch.tensor(prompts[..., :2] * self.size / shape[::-1], dtype=torch.float32, device=self.device)
        kinds = torch.tensor(prompts[..., 2], dtype=torch.long, device=self.device)
        levels = [level.float() for level in embeddings]
        output = self._model(image_embeddings=levels, input_points=points[None], input_labels=kinds[None])
        masks = resize(output.pred_masks[0], shape, align_corners=False).flatten(0, 1) > 0
        return masks.cpu().numpy(), output.iou_scores.flatten().cpu().numpy()


def _prompts(stroke: Stroke, background: Stroke, blob: np.ndarray | None, stretch: float) -> np.ndarray:
    """(prompts, 6 points, x y and kind). SAM takes a box as two points of their own kinds."""
    inside = np.column_stack([spread_points(stroke.points, 6), np.full(6, _INSIDE)])
    against = inside.copy()
    if len(background.points):
        against[4:] = np.column_stack([spread_points(background.points, 2), np.full(2, _OUTSIDE)])
    boxes = [box_around(stroke.pixels, margin * stretch + (stretch - 1) / 2) for margin in (0.2, 0.35, 0.5)]
    if blob is not None:
        boxes = [boxes[1], box_around(blob), box_around(blob, 0.05)]
    return np.stack([inside, against, *(np.vstack([np.column_stack([box, _CORNERS]), inside[:4]]) for box in boxes)])
