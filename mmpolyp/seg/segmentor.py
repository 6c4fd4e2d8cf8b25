"""The segmentor that adds alignments to a supervised loss."""

from collections.abc import Sequence
from typing import Any

from mmengine.config import ConfigDict
from mmengine.model import ModuleList
from mmseg.models import EncoderDecoder
from mmseg.registry import MODELS as MMSEG_MODELS
from mmseg.structures import SegDataSample
from mmseg.utils import add_prefix
from torch import Tensor

from mmpolyp.engine.randomness import step_rng
from mmpolyp.errors import UserError
from mmpolyp.ops.logits import polyp_logit
from mmpolyp.registry import MODELS
from mmpolyp.seg.alignments import ForwardPass

_PAPER_ALIGNMENTS = (
    {"type": "mmpolyp.ScaleAlignment"},
    {"type": "mmpolyp.LocalGlobalAlignment"},
    {"type": "mmpolyp.AffinityAlignment"},
)


@MODELS.register_module()
class ConsistencySegmentor(EncoderDecoder):
    """An `EncoderDecoder` with further training losses. Its weights load into the stock class.

    Args:
        alignments: Configs of modules that map a `ForwardPass` to a loss. The default is the paper's three.
        alignment_mode: "one" draws one alignment a step, as the paper does; "all" adds them all.
    """

    def __init__(
        self,
        *args: Any,
        alignments: Sequence[dict[str, Any]] = _PAPER_ALIGNMENTS,
        alignment_mode: str = "one",
        **kwargs: Any,
    ) -> None:
        if alignment_mode not in ("one", "all"):
            raise UserError(f"alignment_mode must be 'one' or 'all', not {alignment_mode!r}.")
        super().__init__(*args, **kwargs)
        self.test_cfg: ConfigDict = self.test_cfg or ConfigDict(mode="whole")
        self.alignments = ModuleList(MMSEG_MODELS.build(dict(alignment)) for alignment in alignments)
        self.alignment_mode = alignment_mode
        for alignment in self.alignments:
            if hasattr(alignment, "attach"):
                alignment.attach(self)

    def loss(self, inputs: Tensor, data_samples: list[SegDataSample]) -> dict[str, Tensor]:
        features = self.backbone(inputs)
        head_inputs = self.neck(features) if self.with_neck else features
        logits = self.decode_head.forward(head_inputs)
        losses = add_prefix(self.decode_head.loss_by_feat(logits, data_samples), "decode")
        if self.with_auxiliary_head:
            losses.update(self._auxiliary_head_forward_train(head_inputs, data_samples))

        rng = step_rng("alignment")
        step = ForwardPass(
            images=inputs,
            features=features,
            logit=polyp_logit(logits),
            predict=lambda images: polyp_logit(self._forward(images)),
            rng=rng,
            align_corners=self.align_corners,
            samples=data_samples,
            model=self,
        )
        active = list(self.alignments)
        if active and self.alignment_mode == "one":
            active = [active[rng.integers(len(active))]]
        for alignment in active:
            name = getattr(alignment, "loss_name", type(alignment).__name__)
            key = f"align.loss_{name.removeprefix('loss_')}"  # only keys with "loss" join the objective
            losses[key] = losses.get(key, 0) + alignment(step)
        return losses
