"""A timm network as a backbone, with weights that are checked."""

import difflib
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

import timm
import torch
from mmengine.model import BaseModule
from timm.models import FeatureListNet
from torch import Tensor, nn

from mmpolyp.engine.checkpoints import read_checkpoint
from mmpolyp.engine.weights import check_fit, weights_of
from mmpolyp.errors import UserError
from mmpolyp.registry import MODELS


@MODELS.register_module()
class TimmBackbone(BaseModule):
    """Feature maps of any timm model.

    Weights load in `init_weights`, so building the model needs no network.

    Args:
        model_name: A timm name. "res2net50d.in1k" is the paper's Res2Net-50 v1b 26w4s.
        out_indices: The levels to return, shallow to deep. The default is a CNN's strides 4 to 32.
        pretrained: True for the hub's weights, the path or URL of a weight file, or False for none.
        frozen: Names, or patterns with *, of the timm model's layers that do not train. Early layers cost the most
            time for their size, and on a CPU so do depthwise ones.
        **timm_arguments: Passed to `timm.create_model`.
    """

    _is_init: bool

    def __init__(
        self,
        model_name: str,
        out_indices: Sequence[int] = (-4, -3, -2, -1),
        pretrained: bool | str = True,
        init_cfg: dict[str, Any] | None = None,
        frozen: Sequence[str] = (),
        **timm_arguments: Any,
    ) -> None:
        super().__init__()
        if not timm.is_model(model_name):
            near = difflib.get_close_matches(model_name, timm.list_models())
            raise UserError(f"timm has no model {model_name!r}. Near names: {', '.join(near) or 'none'}.")
        self.model_name = model_name
        self.pretrained = init_cfg["checkpoint"] if init_cfg else pretrained
        self.timm_arguments = timm_arguments
        self.model = self._create(pretrained=False)
        # Layers that no output needs would get no gradient, which DistributedDataParallel refuses.
        if hasattr(self.model, "forward_intermediates"):
            self.out_indices = self.model.prune_intermediate_layers(list(out_indices), prune_norm=True)
        else:
            self.out_indices = list(out_indices)
            self.model = self._listing_features(self.model)
        self.model.to(memory_format=torch.channels_last)
        self._attentions = [module for module in self.model.modules() if getattr(module, "fused_attn", False)]
        self._frozen = [layer.requires_grad_(False).eval() for pattern in frozen for layer in self._layers(pattern)]

    def _layers(self, pattern: str) -> list[nn.Module]:
        if not (layers := [layer for name, layer in self.model.named_modules() if fnmatchcase(name, pattern)]):
            raise UserError(f"{self.model_name} has no layer {pattern!r} to freeze.")
        return layers

    def train(self, mode: bool = True) -> "TimmBackbone":
        super().train(mode)
        for layer in self._frozen:
            layer.eval()
        return self

    def _listing_features(self, whole: nn.Module) -> nn.Module:
        return FeatureListNet(whole, out_indices=self.out_indices, flatten_sequential=True)

    def _create(self, pretrained: bool) -> Any:
        return timm.create_model(self.model_name, pretrained=pretrained, num_classes=0, **self.timm_arguments)

    def init_weights(self) -> None:
        if self.pretrained and not self._is_init:
            whole = self._from_hub() if self.pretrained is True else self._from_file(str(self.pretrained))
            if isinstance(self.model, FeatureListNet):
                whole = self._listing_features(whole)
            self.model.load_state_dict(whole.state_dict(), strict=False)  # ours is a pruned copy of it
        self._is_init = True

    def _from_hub(self) -> nn.Module:
        try:
            return self._create(pretrained=True)
        except Exception as error:  # the hub's client raises many types
            raise UserError(
                f"The weights of {self.model_name} could not be downloaded ({type(error).__name__}). Fetch "
                f"model.safetensors from https://huggingface.co/timm/{self.model_name} on another machine, and "
                "add --cfg-options model.backbone.pretrained=PATH/TO/model.safetensors"
            ) from error

    def _from_file(self, source: str) -> nn.Module:
        whole = self._create(pretrained=False)
        weights = weights_of(read_checkpoint(source), prefix="backbone.model.")
        check_fit(whole, weights, source, f"the backbone {self.model_name}", exact=True)
        whole.load_state_dict(weights, strict=False)  # the file may hold a classifier too
        return whole

    def forward(self, images: Tensor) -> tuple[Tensor, ...]:
        for attention in self._attentions:  # on a CPU, the fused kernel's backward pass doubles a step's time
            attention.fused_attn = not (images.is_cpu and self.training)
        images = images.contiguous(memory_format=torch.channels_last)
        if isinstance(self.model, FeatureListNet):
            return tuple(self.model(images))
        return tuple(self.model.forward_intermediates(images, indices=self.out_indices, intermediates_only=True))
