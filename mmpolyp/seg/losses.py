"""Losses for any mmseg head with one channel or two classes."""

from typing import Any

from torch import Tensor, nn

from mmpolyp.ops.logits import polyp_logit
from mmpolyp.ops.losses import mixed_label_loss, partial_bce, soft_dice
from mmpolyp.registry import MODELS


@MODELS.register_module()
class PartialBCELoss(nn.Module):
    """Binary cross-entropy, averaged over the labelled pixels alone. A batch with none gives 0."""

    def __init__(self, loss_weight: float = 1.0, loss_name: str = "loss_partial_bce") -> None:
        super().__init__()
        self.loss_weight = loss_weight
        self.loss_name = loss_name

    def forward(
        self,
        pred: Tensor,
        target: Tensor,
        weight: Tensor | None = None,
        ignore_index: int = 255,
        **kwargs: Any,
    ) -> Tensor:
        """`pred` is logits (batch, 1 or 2, height, width); `target` and `weight` are (batch, height, width)."""
        logit = polyp_logit(pred)[:, 0]
        return self.loss_weight * self._loss(logit, target.reshape_as(logit), weight, ignore_index)

    def _loss(self, logit: Tensor, labels: Tensor, weight: Tensor | None, ignore_index: int) -> Tensor:
        return partial_bce(logit, labels, ignore_index, weight)


@MODELS.register_module()
class BCEDiceLoss(PartialBCELoss):
    """SANet's loss for dense masks: BCE plus each image's soft Dice. Both leave ignored pixels out."""

    def __init__(self, loss_weight: float = 1.0, loss_name: str = "loss_bce_dice") -> None:
        super().__init__(loss_weight, loss_name)

    def _loss(self, logit: Tensor, labels: Tensor, weight: Tensor | None, ignore_index: int) -> Tensor:
        return partial_bce(logit, labels, ignore_index, weight) + soft_dice(logit, labels, ignore_index)


@MODELS.register_module()
class MixedLabelLoss(PartialBCELoss):
    """For sets that mix scribbles, masks and polyp-free frames. On scribbles alone it is `PartialBCELoss`.

    A frame counts as masked when over a quarter of its pixels are labelled. Pixel weights are not used.
    """

    def __init__(self, loss_weight: float = 1.0, loss_name: str = "loss_mixed_labels") -> None:
        super().__init__(loss_weight, loss_name)

    def _loss(self, logit: Tensor, labels: Tensor, weight: Tensor | None, ignore_index: int) -> Tensor:
        return mixed_label_loss(logit, labels, ignore_index)
