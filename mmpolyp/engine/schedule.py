"""Schedules stated in fractions of the run."""

import math
from typing import Any

from mmengine.logging import MessageHub
from mmengine.optim import _ParamScheduler

from mmpolyp.registry import PARAM_SCHEDULERS


def share_done() -> float:
    """Of the run's steps, before this one. Outside a runner it is 1."""
    hub = MessageHub.get_current_instance()
    return hub.get_info("iter") / hub.get_info("max_iters") if hub.get_info("loop_stage") == "train" else 1.0


def ramp_up(length: float) -> float:
    """exp(-5 (1 - t)^2), with t going from 0 to 1 over the first `length` of the run."""
    return math.exp(-5 * max(1 - share_done() / length, 0) ** 2) if length else 1.0


@PARAM_SCHEDULERS.register_module()
class WarmupCosineLR(_ParamScheduler):
    """A linear rise over the first `warmup` of the run, under a cosine decay to 0.

    It follows the run's length, also when a run is resumed with more steps than it began with.
    """

    def __init__(self, optimizer: Any, warmup: float = 0.03, epoch_length: int | None = None, **kwargs: Any) -> None:
        self.warmup = warmup
        super().__init__(optimizer, "lr", **kwargs)

    def _get_value(self) -> list[float]:
        done, length = self._global_step - self.begin, self.end - self.begin
        rise = min(1.0, (done + 1) / max(self.warmup * length, 1))
        return [base * rise * (1 + math.cos(math.pi * done / length)) / 2 for base in self.base_values]

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict({**state_dict, "end": self.end})
