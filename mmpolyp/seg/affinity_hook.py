"""Affinity propagation for a stock model, with no change of its type."""

from typing import Any

from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import nn
from torch.utils.hooks import RemovableHandle

from mmpolyp.engine.wrappers import unwrapped
from mmpolyp.errors import UserError
from mmpolyp.ops.logits import polyp_logit
from mmpolyp.registry import HOOKS
from mmpolyp.seg.alignments import AffinityAlignment


@HOOKS.register_module()
class AffinityPropagationHook(Hook):
    """Adds `loss_affinity` to every training step. It takes the arguments of `AffinityAlignment`."""

    def __init__(self, **alignment_arguments: Any) -> None:
        self.alignment = AffinityAlignment(**alignment_arguments)
        self._handles: list[RemovableHandle] = []

    def before_train(self, runner: Runner) -> None:
        model = unwrapped(runner.model)
        head: Any = model.decode_head[-1] if isinstance(model.decode_head, nn.ModuleList) else model.decode_head
        if not isinstance(getattr(head, "conv_seg", None), nn.Module):
            raise UserError(f"AffinityPropagationHook reads logits from `conv_seg`, which {type(head).__name__} lacks.")

        # Activations live in this closure, for one forward pass. Kept on the model or on a bound
        # method's owner, they would break `deepcopy`, and with it EMA.
        seen: dict[str, Any] = {}

        def keep(module: nn.Module, name: str) -> RemovableHandle:
            def keep_first(module: nn.Module, inputs: Any, output: Any) -> None:
                seen.setdefault(name, output)  # a segmentor may run further passes

            return module.register_forward_hook(keep_first)

        def add_loss(module: nn.Module, inputs: Any, output: Any) -> None:
            if isinstance(output, dict):  # losses, not predictions
                output[self.alignment.loss_name] = self.alignment.loss(
                    polyp_logit(seen["logits"]), seen["features"], head.align_corners
                )
            seen.clear()

        self._handles = [
            model.register_forward_pre_hook(lambda *_: seen.clear()),
            keep(model.backbone, "features"),
            keep(head.conv_seg, "logits"),
            model.register_forward_hook(add_loss),
        ]

    def after_train(self, runner: Runner) -> None:
        while self._handles:
            self._handles.pop().remove()
