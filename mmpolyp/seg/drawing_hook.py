"""Validation frames with their predictions, for TensorBoard and mmengine's other back ends."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmpolyp.data.geometry import resize_labels
from mmpolyp.data.labels import POLYP
from mmpolyp.data.sheets import LABEL_COLOUR, outline
from mmpolyp.registry import HOOKS
from mmpolyp.seg.metric import polyp_probability


@HOOKS.register_module()
class DrawPredictionsHook(Hook):
    """Sends the first `count` frames, without their names, to each back end. Labels are white, predictions green."""

    def __init__(self, count: int = 8) -> None:
        self.count = count

    def after_val_iter(self, runner: Runner, batch_idx: int, data_batch: Any, outputs: Sequence[Any]) -> None:
        numbers = range(batch_idx * runner.val_dataloader.batch_size, self.count)
        for number, bgr, sample in zip(numbers, data_batch["inputs"], outputs, strict=False):
            rgb = np.ascontiguousarray(bgr.flip(0).permute(1, 2, 0).cpu().numpy())
            maps = (sample.gt_sem_seg.data[0].cpu().numpy(), polyp_probability(sample.seg_logits.data) > 0.5)
            truth, mask = (resize_labels(each, (rgb.shape[0], rgb.shape[1])) == POLYP for each in maps)
            drawn = outline(outline(rgb, truth, LABEL_COLOUR), mask)
            runner.visualizer.add_image(f"validation_{number}", drawn, step=runner.iter)
