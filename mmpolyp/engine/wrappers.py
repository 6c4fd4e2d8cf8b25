"""Models whose parts may be inside DistributedDataParallel."""

from typing import Any

from mmengine.model import is_model_wrapper
from torch import Tensor, nn


def unwrapped(module: Any) -> Any:
    return module.module if is_model_wrapper(module) else module


def save_without_wrappers(model: nn.Module) -> None:
    """mmengine saves a wrapped child's weights as `child.module.*`, and on loading passes over them."""
    model._register_state_dict_hook(_drop_wrapper_names)


def _drop_wrapper_names(model: nn.Module, weights: dict[str, Tensor], prefix: str, metadata: Any) -> None:
    for name, child in model.named_children():
        inner = f"{prefix}{name}.module."
        for key in [key for key in weights if is_model_wrapper(child) and key.startswith(inner)]:
            weights[f"{prefix}{name}.{key.removeprefix(inner)}"] = weights.pop(key)
