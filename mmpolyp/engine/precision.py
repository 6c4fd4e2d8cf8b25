"""Mixed precision where the hardware gains from it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from mmengine.device import get_device
from mmengine.optim import OptimWrapper
from torch import nn

from mmpolyp.registry import OPTIM_WRAPPERS


def has_fast_bf16(device_type: str) -> bool:
    """Whether bfloat16 runs in hardware. Emulated, it is several times slower than fp32."""
    if device_type == "cuda":
        return torch.cuda.get_device_capability()[0] >= 8
    return device_type == "cpu" and torch.__version__ >= "2.6" and torch.cpu._is_avx512_bf16_supported()


@OPTIM_WRAPPERS.register_module()
class Bf16OptimWrapper(OptimWrapper):
    """Runs the forward pass in bfloat16 on a CPU or GPU that has it, and in fp32 elsewhere.

    Args:
        enabled: True or False overrides the choice by hardware.
    """

    def __init__(self, enabled: bool | None = None, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.device_type = get_device()
        self.enabled = has_fast_bf16(self.device_type) if enabled is None else enabled

    @contextmanager
    def optim_context(self, model: nn.Module) -> Iterator[None]:
        with super().optim_context(model), torch.autocast(self.device_type, torch.bfloat16, self.enabled):
            yield


def enable_amp(optim_wrapper: dict[str, Any]) -> None:
    """OpenMMLab's `--amp` on an `optim_wrapper` config. The stock wrapper needs a GPU, so a CPU gets bfloat16."""
    if get_device() == "cpu":
        optim_wrapper.update(type="mmpolyp.Bf16OptimWrapper", enabled=True)
    else:
        optim_wrapper.pop("enabled", None)
        optim_wrapper.update(type="AmpOptimWrapper")
