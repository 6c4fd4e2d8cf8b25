"""Scribble2Label (Lee and Jeong, 2020): pixels that the network has long been sure of become labels."""

from typing import Any

import torch
from mmengine.dataset import pseudo_collate
from mmengine.dist import all_reduce, get_dist_info
from mmengine.hooks import Hook
from mmengine.runner import Runner
from mmengine.structures import PixelData
from torch import Tensor, nn

from mmpolyp.data.labels import UNLABELLED
from mmpolyp.engine.hooks import share_buffers
from mmpolyp.engine.wrappers import unwrapped
from mmpolyp.ops.logits import polyp_logit, resize
from mmpolyp.ops.losses import partial_bce
from mmpolyp.registry import HOOKS, MODELS
from mmpolyp.seg.alignments import ForwardPass
from mmpolyp.seg.preprocessor import PSEUDO_LABELS

_CHECKPOINT_KEY = "prediction_ensemble"


@HOOKS.register_module()
class PredictionEnsembleHook(Hook):
    """Keeps a running average of each training frame's prediction, and hands its sure pixels to each batch.

    The average is of frames before augmentation, so that must all be in `PolypDataPreProcessor`'s `batch_augments`.

    Args:
        updates: How often in the run all frames are predicted. 12 is every five epochs of 64.
        new_share: The weight of a new prediction.
        confidence: A pixel is labelled when its average is above this, or below 1 minus this.
        warmup: The share of the run before any label is handed on.
    """

    def __init__(self, updates: int = 12, new_share: float = 0.2, confidence: float = 0.8, warmup: float = 0.3) -> None:
        self.updates = updates
        self.new_share = new_share
        self.confidence = confidence
        self.warmup = warmup
        self.averages: Tensor | None = None
        """(frames, 1, height, width), at the head's resolution."""

    def before_train(self, runner: Runner) -> None:
        frames = runner.train_dataloader.dataset
        self._rows = {frames.get_data_info(row)["img_path"]: row for row in range(len(frames))}

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        if runner.iter and runner.iter % max(runner.max_iters // (self.updates + 1), 1) == 0:
            self._update(runner)
        if self.averages is not None and runner.iter >= self.warmup * runner.max_iters:
            for sample in data_batch["data_samples"]:
                strokes = sample.gt_sem_seg.data
                own = self.averages[self._rows[sample.img_path]][None]
                average = resize(own, strokes.shape[1:], unwrapped(runner.model).align_corners)[0]
                is_sure = (strokes == UNLABELLED) & (torch.maximum(average, 1 - average) > self.confidence)
                labels = torch.where(is_sure, (average > 0.5).long(), UNLABELLED)
                sample.set_field(PixelData(data=labels), PSEUDO_LABELS)

    @torch.no_grad()
    def _update(self, runner: Runner) -> None:
        model, frames, (rank, processes) = unwrapped(runner.model), runner.train_dataloader.dataset, get_dist_info()
        share_buffers(model)
        model.eval()

        def predict(row: int) -> Tensor:
            inputs = model.data_preprocessor(pseudo_collate([frames[row]]))["inputs"]
            return polyp_logit(model(inputs, mode="tensor"))[0].sigmoid().cpu()

        new = torch.zeros(len(frames), *predict(0).shape)
        for row in range(rank, len(frames), processes):
            new[row] = predict(row)
        all_reduce(new)
        model.train()
        self.averages = new if self.averages is None else self.averages.lerp(new, self.new_share)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        checkpoint[_CHECKPOINT_KEY] = self.averages

    def after_load_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        if runner.cfg.get("resume"):
            self.averages = checkpoint.get(_CHECKPOINT_KEY)


@MODELS.register_module()
class PseudoLabelAlignment(nn.Module):
    """Binary cross-entropy on the pixels that `PredictionEnsembleHook` labels. Until it does, this is 0."""

    loss_name = "loss_pseudo_labels"

    def __init__(self, loss_weight: float = 0.5) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, step: ForwardPass) -> Tensor:
        if PSEUDO_LABELS not in step.samples[0]:
            return step.logit.new_zeros(())
        return self.loss_weight * partial_bce(step.at_labels(step.logit), step.labels(PSEUDO_LABELS))
