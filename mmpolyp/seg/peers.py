"""The methods that ScribblePolyp is compared with, as alignments of the same segmentor."""

import copy
import math
from typing import Any

import torch
import torch.nn.functional as F
from mmseg.registry import MODELS as MMSEG_MODELS
from torch import Tensor, nn

from mmpolyp.engine.schedule import ramp_up, share_done
from mmpolyp.ops.crf import gated_crf
from mmpolyp.ops.logits import polyp_logit
from mmpolyp.ops.losses import partial_bce, soft_dice
from mmpolyp.registry import MODELS
from mmpolyp.seg.alignments import ForwardPass


@MODELS.register_module()
class GatedCRFAlignment(nn.Module):
    """Gated CRF (Obukhov et al., 2019). Colours run from 0 to 1, and distances are in the batch's pixels."""

    loss_name = "loss_gated_crf"

    def __init__(
        self, radius: int = 5, sigma_pixels: float = 6.0, sigma_colour: float = 0.1, loss_weight: float = 0.1
    ) -> None:
        super().__init__()
        self.kernel = (radius, sigma_pixels, sigma_colour)
        self.loss_weight = loss_weight

    def forward(self, step: ForwardPass) -> Tensor:
        colours = step.images.float() * step.model.data_preprocessor.std / 255  # only their differences count
        return self.loss_weight * gated_crf(step.probability(step.logit), colours, *self.kernel)


@MODELS.register_module()
class DualDecoderAlignment(nn.Module):
    """DMPLS (Luo et al., 2022). Give the first decoder's own loss the weight 0.5, as the second's has here.

    Args:
        head: The config of the second decoder, which sees the features after channel dropout.
        mixing_weight: Of the Dice loss of both decoders against a random mix of the two. 0 is DMPLS without mixing.
    """

    loss_name = "loss_dmpls"

    def __init__(self, head: dict[str, Any], dropout: float = 0.5, mixing_weight: float = 0.5) -> None:
        super().__init__()
        self.head = MMSEG_MODELS.build(dict(head))
        self.dropout = dropout
        self.mixing_weight = mixing_weight

    def init_weights(self) -> None:
        self.head.init_weights()

    def forward(self, step: ForwardPass) -> Tensor:
        levels = step.model.neck(step.features) if step.model.with_neck else step.features
        logits = step.logit, polyp_logit(self.head([F.dropout2d(level, self.dropout) for level in levels]))
        first, second = map(step.at_labels, logits)
        mixed = torch.lerp(second.sigmoid(), first.sigmoid(), step.rng.random()) > 0.5
        dice = sum(_two_class_dice(logit, mixed) for logit in (first, second)) / 2
        return partial_bce(second, step.labels()) / 2 + self.mixing_weight * dice


def _two_class_dice(logit: Tensor, is_polyp: Tensor) -> Tensor:
    return (soft_dice(logit, is_polyp.long()) + soft_dice(-logit, (~is_polyp).long())) / 2


@MODELS.register_module()
class MeanTeacherAlignment(nn.Module):
    """USTM (Liu et al., 2022): agree with an average of past weights on a turned, noisy frame, where that is sure.

    Args:
        momentum: The share of the teacher that each step keeps.
        passes: Noisy passes of the teacher, the entropy of whose mean is the uncertainty.
        ramp: The share of the run over which the weight and the allowed uncertainty rise.
    """

    loss_name = "loss_ustm"
    _NOISE, _NOISE_LIMIT = 0.1, 0.2

    def __init__(self, momentum: float = 0.99, passes: int = 8, ramp: float = 1.0, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.momentum = momentum
        self.passes = passes
        self.ramp = ramp
        self.loss_weight = loss_weight

    def attach(self, model: Any) -> None:
        """The teacher is part of the model, so checkpoints hold it. It normalises by the batch, as the student does."""
        self.teacher = copy.deepcopy(_network(model)).requires_grad_(False)

    def forward(self, step: ForwardPass) -> Tensor:
        height, width = step.images.shape[2:]
        quarters = int(step.rng.choice(range(0, 4, 1 if height == width else 2)))
        with torch.no_grad():
            self._follow(step.model)
            turned = step.images.rot90(quarters, (2, 3))
            target, *samples = (
                step.probability(self._noisy_logit(turned).rot90(-quarters, (2, 3))) for _ in range(1 + self.passes)
            )
            mean = torch.stack(samples).mean(dim=0)
            rise = ramp_up(self.ramp)
            is_sure = torch.special.entr(mean) + torch.special.entr(1 - mean) < (0.75 + 0.25 * rise) * math.log(2)
        differences = (step.probability(step.logit) - target).square()
        return self.loss_weight * rise * (differences * is_sure).sum() / is_sure.sum().clamp(min=1)

    def _follow(self, model: Any) -> None:
        kept = self.momentum if share_done() else 0
        for own, theirs in zip(self.teacher.parameters(), _network(model).parameters(), strict=True):
            own.lerp_(theirs, 1 - kept)

    def _noisy_logit(self, images: Tensor) -> Tensor:
        noise = (self._NOISE * torch.randn_like(images)).clamp(-self._NOISE_LIMIT, self._NOISE_LIMIT)
        return polyp_logit(self.teacher(images + noise))


def _network(model: Any) -> nn.Sequential:
    return nn.Sequential(model.backbone, *([model.neck] if model.with_neck else []), model.decode_head)
