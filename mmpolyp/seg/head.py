"""Decoders: SANet's (Wei et al., 2021), and a finer one."""

from collections.abc import Sequence
from typing import Any

import torch
from mmcv.cnn import ConvModule, build_norm_layer
from mmseg.models.decode_heads.decode_head import BaseDecodeHead
from mmseg.structures import SegDataSample
from torch import Tensor, nn

from mmpolyp.errors import UserError
from mmpolyp.ops.logits import resize
from mmpolyp.registry import MODELS


class _PolypHead(BaseDecodeHead):
    """mmseg's head, by default with one logit, BatchNorm, no dropout, a threshold of 0.5 and partial BCE."""

    def __init__(self, in_channels: Sequence[int], channels: int, in_index: Sequence[int], **kwargs: Any) -> None:
        defaults = {
            **({} if "num_classes" in kwargs else {"num_classes": 2, "out_channels": 1}),
            "threshold": 0.5,
            "dropout_ratio": 0.0,
            "norm_cfg": {"type": "BN"},
            "loss_decode": {"type": "mmpolyp.PartialBCELoss"},
        }
        kwargs = {**defaults, **kwargs, "input_transform": "multiple_select"}
        super().__init__(list(in_channels), channels, in_index=list(in_index), **kwargs)

    def _conv(self, width: int, kernel: int) -> nn.Module:
        layers = {"conv_cfg": self.conv_cfg, "norm_cfg": self.norm_cfg, "act_cfg": self.act_cfg}
        return ConvModule(width, self.channels, kernel, padding=kernel // 2, **layers)

    def _levels(self, inputs: Sequence[Tensor]) -> list[Tensor]:
        levels = self._transform_inputs(inputs)
        if (found := [level.shape[1] for level in levels]) != self.in_channels:
            raise UserError(f"The backbone gives {found} channels: set the head's in_channels to that.")
        return levels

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


@MODELS.register_module()
class SANetHead(_PolypHead):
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
        super().__init__(in_channels, channels, in_index, **{"align_corners": True, **kwargs})
        self.reductions = nn.ModuleList(self._conv(width, 1) for width in in_channels)
        self.conv_seg = nn.Conv2d(3 * channels, self.out_channels, 1)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        """Logits at the finest level's size."""
        levels = self._levels(inputs)
        size = max(level.shape[2:] for level in levels)
        shallow, middle, deep = (
            resize(reduction(level), size, self.align_corners)
            for reduction, level in zip(self.reductions, levels, strict=True)
        )
        gated = middle * deep
        return self.cls_seg(torch.cat([deep, gated, shallow * gated], dim=1))


@MODELS.register_module()
class PyramidHead(_PolypHead):
    """From the deepest level up, each level is added and blended in by a 3x3 conv. Takes mmseg's head arguments.

    Args:
        in_channels: The channels of any number of levels, shallow to deep.
        in_index: Their places among the backbone's outputs. The default is the last ones.
        cells: For each level, how many cells a side each of its features unfolds to. A transformer's levels all
            have one coarse grid, and (4, 2, 1) makes a pyramid of them.
    """

    def __init__(
        self,
        in_channels: Sequence[int],
        channels: int = 64,
        in_index: Sequence[int] | None = None,
        cells: Sequence[int] | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(in_channels, channels, in_index or range(-len(in_channels), 0), **kwargs)
        self.reductions = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(width, channels * side**2, 1, bias=False),
                nn.PixelShuffle(side) if side > 1 else nn.Identity(),
                build_norm_layer(self.norm_cfg, channels)[1],
            )
            for width, side in zip(in_channels, cells or [1] * len(in_channels), strict=True)
        )
        self.blends = nn.ModuleList(self._conv(channels, 3) for _ in in_channels)

    def forward(self, inputs: Sequence[Tensor]) -> Tensor:
        """Logits at the first level's size, times its `cells`."""
        merged = None
        for level, reduce, blend in reversed([*zip(self._levels(inputs), self.reductions, self.blends, strict=True)]):
            level = reduce(level)
            merged = blend(level if merged is None else level + resize(merged, level.shape[2:], self.align_corners))
        return self.cls_seg(merged)
