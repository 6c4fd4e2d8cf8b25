"""ScribblePolyp as a user of MMSegmentation would write it from the paper. Only the head and the loss are ours."""

from collections.abc import Sequence
from typing import Any

import mmpretrain.models  # noqa: F401 (it registers Res2Net)
import torch.nn.functional as F
from cases.common import MEAN, STD
from cases.stock_affinity import propagate, resize
from mmseg.models import EncoderDecoder
from mmseg.registry import MODELS
from torch import Tensor

from mmpolyp.engine.randomness import step_rng

SIZE = 352
SCALES, CROPS = (256, 288, 320, 384, 416, 448), (192, 224, 256, 288)
RESIZE = {"type": "Resize", "scale": (SIZE, SIZE), "keep_ratio": False}
NETWORK = {
    "data_preprocessor": {
        "type": "SegDataPreProcessor",
        "mean": MEAN,
        "std": STD,
        "bgr_to_rgb": True,
        "size": (SIZE, SIZE),
    },
    "backbone": {"type": "mmpretrain.Res2Net", "depth": 50, "out_indices": (1, 2, 3)},
    "decode_head": {"type": "mmpolyp.SANetHead", "in_channels": [512, 1024, 2048]},
    "test_cfg": {"mode": "whole"},
}


@MODELS.register_module()
class PaperSegmentor(EncoderDecoder):
    """It draws as the product does, so that both do the same work at each step."""

    def loss(self, inputs: Tensor, data_samples: Sequence[Any]) -> dict[str, Tensor]:
        features = self.extract_feat(inputs)
        logit = self.decode_head(features)
        rng = step_rng("alignment")
        alignment, whole = rng.integers(3), resize(logit, SIZE).sigmoid()
        if alignment == 0:
            rescaled = self._forward(resize(inputs, int(rng.choice(SCALES))))
            loss = F.mse_loss(resize(rescaled, SIZE).sigmoid(), whole)
        elif alignment == 1:
            size = int(rng.choice(CROPS))
            top, left = rng.integers(SIZE - size + 1, size=2)
            window = (..., slice(top, top + size), slice(left, left + size))
            loss = F.mse_loss(resize(self._forward(inputs[window]), size).sigmoid(), whole[window].detach())
        else:
            loss = F.mse_loss(logit.sigmoid(), propagate(logit.sigmoid(), features))
        return {**self.decode_head.loss_by_feat(logit, data_samples), "loss_alignment": loss}
