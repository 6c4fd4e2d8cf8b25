"""A learning-rate schedule stated in fractions of the run."""

import math
from typing import Any

from mmengine.optim import _ParamScheduler

from mmpolyp.registry import PARAM_SCHEDULERS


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
