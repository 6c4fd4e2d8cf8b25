"""The scores of `mmpolyp.evaluation`, as an mmengine metric."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.evaluator import BaseMetric
from torch import Tensor

from mmpolyp.data.labels import LabelKind
from mmpolyp.errors import UserError
from mmpolyp.evaluation.counts import FrameCounts, count_frame, to_levels
from mmpolyp.evaluation.protocols import MEASURES
from mmpolyp.evaluation.scores import compute_scores, find_protocol
from mmpolyp.ops.logits import correct_probabilities, polyp_logit
from mmpolyp.registry import METRICS


def polyp_probability(seg_logits: Tensor, corrected: bool = False) -> np.ndarray:
    """From one sample's `seg_logits`, which mmseg leaves as probabilities for a one-channel head."""
    probability = seg_logits[0].float() if len(seg_logits) == 1 else polyp_logit(seg_logits[None])[0, 0].sigmoid()
    return (correct_probabilities(probability) if corrected else probability).cpu().numpy()


@METRICS.register_module()
class PolypMetric(BaseMetric):
    """Dice, IoU, precision, recall and MAE of the polyp class, each with `_low` and `_high` of its 95% interval.

    Against strokes, only their pixels count and each key starts with `stroke_`.

    Args:
        protocol: "image", "pranet", "pooled" or "vps".
        threshold: Above this probability a pixel is polyp.
        probability_correction: Apply SANet's correction first.
    """

    default_prefix = "polyp"

    def __init__(
        self,
        protocol: str = "image",
        threshold: float = 0.5,
        probability_correction: bool = False,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        find_protocol(protocol)
        self.protocol = protocol
        self.threshold = threshold
        self.probability_correction = probability_correction

    def process(self, data_batch: Any, data_samples: Sequence[dict[str, Any]]) -> None:
        for sample in data_samples:
            probability = polyp_probability(sample["seg_logits"]["data"], self.probability_correction)
            labels = sample["gt_sem_seg"]["data"][0].cpu().numpy()
            if labels.shape != probability.shape:
                raise UserError("Scores are taken at the labels' own size: load them after the pipeline's resize.")
            name = sample.get("frame_name") or Path(sample.get("img_path", "")).as_posix()
            counts = count_frame(name, sample.get("patient"), to_levels(probability), labels)
            self.results.append((counts, sample.get("label_kind", "mask")))

    def compute_metrics(self, results: list[tuple[FrameCounts, LabelKind]]) -> dict[str, float]:
        scores = compute_scores([counts for counts, _ in results], self.protocol, self.threshold)
        flat = {key: scores[key] for key in (*MEASURES, "false_positive_rate") if scores[key] is not None}
        for measure, (low, high) in scores["intervals"].items():
            flat.update({f"{measure}_low": low, f"{measure}_high": high})
        prefix = "stroke_" if any(kind == "scribble" for _, kind in results) else ""
        return {prefix + key: value for key, value in flat.items()}
