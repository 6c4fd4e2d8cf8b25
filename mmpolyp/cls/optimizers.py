"""Two optimisers from one `optim_wrapper` config."""

from typing import Any

from mmengine.optim import OptimWrapperDict, build_optim_wrapper
from torch import nn

from mmpolyp.engine.wrappers import unwrapped
from mmpolyp.registry import OPTIM_WRAPPER_CONSTRUCTORS


@OPTIM_WRAPPER_CONSTRUCTORS.register_module()
class DistillerOptimConstructor:
    """Builds "student" and, if the model has one, "discriminator". Frozen networks get no optimiser.

    The config is an ordinary one. Its optional key `discriminator` overrides arguments of that optimiser.
    """

    def __init__(self, optim_wrapper_cfg: dict[str, Any], paramwise_cfg: dict[str, Any] | None = None) -> None:
        self.config = dict(optim_wrapper_cfg)
        self.discriminator_arguments = self.config.pop("discriminator", None) or {}
        self.paramwise_cfg = paramwise_cfg

    def __call__(self, model: nn.Module) -> OptimWrapperDict:
        parts = {name: unwrapped(part) for name, part in unwrapped(model).named_children()}
        student = nn.ModuleDict({name: parts[name] for name in ("backbone", "neck", "head") if name in parts})
        wrappers = {"student": build_optim_wrapper(student, {**self.config, "paramwise_cfg": self.paramwise_cfg})}
        if "discriminator" in parts:
            config = {**self.config, "optimizer": {**self.config["optimizer"], **self.discriminator_arguments}}
            wrappers["discriminator"] = build_optim_wrapper(parts["discriminator"], config)
        return OptimWrapperDict(**wrappers)
