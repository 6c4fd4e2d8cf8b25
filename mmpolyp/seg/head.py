"""SANet's decoder (Wei et al., 2021)."""

from collections.abc import Sequence
from typing import Any

import torch
from mmcv.cnn import ConvModule
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.structures import SegDataSample
from torch import Tensor, nn

from mmpolyp.errors import UserError
from mmpolyp.ops.logits import resize
from mmpolyp.registry import MODELS


@MODELS.register_module()
class SANetHead(BaseDecodeHead):
    """Shallow attention: each deeper level gates the shallower ones, and one 1x1 conv reads the three products.

    It takes mmseg's head arguments. The defaults are SANet's: one logit, BatchNorm, no dropout,
    aligned corners, and a threshold of 0.5. The default loss is partial BCE.

    Args:
        in_channels: The channels of three feature levels, shallow to deep.
        in_index: Their places among the backbone's outputs.
        channels: The width to which each level is reduced.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        channels: int = 64,
        in_index: Sequence[int] = (-3, -2, -1),
        **kwargs: Any,
    ) -> None:
        if not all(isinstance(levels, list | tuple) and len(levels) == 3 for levels in (in_channels, in_index)):
            raise UserError(
                f"SANetHead takes three feature levels, not in_channels={in_channels}, in_index={in_index}."
            )
        defaults = {
            **({} if "num_classes" in kwargs else {"num_classes": 2, "out_channels": 1}),
            "threshold": 0.5,
            "dropout_ratio": 0.0,
            "norm_cfg": {"type": "BN"},
            "align_corners": True,
            "loss_decode": {"type": "mmpolyp.PartialBCELoss"},
        }
        kwargs = {**defaults, **kwargs, "input_transform": "multiple_select"}
        super().__init__(list(in_channels), channels, in_index=list(in_index), **kwargs)
        self.reductions = nn.ModuleList(
            ConvModule(width, channels, 1, conv_cfg=self.conv_cfg, norm_cfg=self.norm_cfg, act_cfg=self.act_cfg)
            for width in in_channels
        )
        self.conv_seg = nn.Conv2d(3 * channels, self.out_channels, 1)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        """Logits at the finest level's size."""
        levels = self._transform_inputs(inputs)
        if (found := [level.shape[1] for level in levels]) != self.in_channels:
            raise UserError(f"The backbone gives {found} channels: set the head's in_channels to that.")
        size = max(level.shape[2:] for level in levels)
        shallow, middle, deep = (
            resize(reduction(level), size, self.align_corners)
            for reduction, level in zip(self.reductions, levels, strict=True)
        )
        gated = middle * deep
        return self.cls_seg(torch.cat([deep, gated, shallow * gated], dim=1))

    def loss_by_feat(self, seg_logits: Tensor, batch_data_samples: list[SegDataSample]) -> dict[str, Tensor]:
        """The stock method without its pixel accuracy, which waits for the device and says nothing of one channel."""
        labels = self._stack_batch_gt(batch_data_samples)
        logits = resize(seg_logits.float(), labels.shape[2:], self.align_corners)
        weight = self.sampler and self.sampler.sample(logits, labels)
        losses: dict[str, Tensor] = {}
        modules: Any = self.loss_decode if isinstance(self.loss_decode, nn.ModuleList) else [self.loss_decode]
        for loss in modules:
            value = loss(logits, labels[:, 0], weight=weight, ignore_index=self.ignore_index)
            losses[loss.loss_name] = losses.get(loss.loss_name, 0) + value
        return losses
