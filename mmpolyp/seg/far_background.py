"""A weak label that two strokes imply: what lies far from every polyp stroke is probably no polyp."""

import numpy as np
from mmcv.transforms import BaseTransform
from torch import Tensor, nn

from mmpolyp.data.labels import BACKGROUND, POLYP, UNLABELLED
from mmpolyp.data.prompts import Stroke
from mmpolyp.engine.transforms import Results
from mmpolyp.registry import MODELS, TRANSFORMS
from mmpolyp.seg.alignments import ForwardPass
from mmpolyp.seg.preprocessor import PSEUDO_LABELS


@TRANSFORMS.register_module()
class MarkFarBackground(BaseTransform):
    """Labels unlabelled pixels as background, for `FarBackgroundAlignment`. It comes after the last resize.

    A frame's polyp strokes count as one, so that dots and broken lines have the length that they span. A frame
    with none gets no label, as its polyp may be unmarked.

    Args:
        reach: How far is far, in lengths of the strokes.
    """

    def __init__(self, reach: float = 0.7) -> None:
        self.reach = reach

    def transform(self, results: Results) -> Results:
        strokes = results["gt_seg_map"]
        labels = np.full_like(strokes, UNLABELLED)
        if (strokes == POLYP).any():
            labels[(Stroke(strokes == POLYP).distances > self.reach) & (strokes == UNLABELLED)] = BACKGROUND
        return {**results, PSEUDO_LABELS: labels}


@MODELS.register_module()
class FarBackgroundAlignment(nn.Module):
    """Generalised cross-entropy (Zhang and Sabuncu, 2018) on the pixels that `MarkFarBackground` labels.

    Args:
        tolerance: Near 0 this is BCE. At 1 it is the mean probability, which lets a clear polyp overrule the label.
    """

    loss_name = "loss_far_background"

    def __init__(self, tolerance: float = 1.0, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.tolerance = tolerance
        self.loss_weight = loss_weight

    def forward(self, step: ForwardPass) -> Tensor:
        is_far = step.labels(PSEUDO_LABELS) == BACKGROUND
        losses = -(self.tolerance * nn.functional.logsigmoid(-step.at_labels(step.logit))).expm1() / self.tolerance
        return self.loss_weight * (losses * is_far).sum() / is_far.sum().clamp(min=1)
