"""Hooks that make a step faster and leave its result as it is."""

import ctypes
import math
import platform
from typing import Any

import torch
from mmengine.hooks import Hook, LoggerHook, RuntimeInfoHook
from mmengine.runner import Runner

from mmpolyp.engine.wrappers import unwrapped
from mmpolyp.registry import HOOKS

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # glibc's malloc.h


@HOOKS.register_module()
class DeferredLogHook(RuntimeInfoHook):
    """The `runtime_info` hook, but losses stay on the device for `interval` steps, as reading one waits for it."""

    def __init__(self, interval: int = 10) -> None:
        self.interval = interval
        self._waiting: list[dict[str, Any]] = []

    def before_train(self, runner: Runner) -> None:
        super().before_train(runner)
        loggers = [hook.interval for hook in runner.hooks if isinstance(hook, LoggerHook)]
        self._every = math.gcd(self.interval, *loggers)  # so that each line of the log is up to date

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        self._waiting.append({key: torch.as_tensor(value).detach() for key, value in (outputs or {}).items()})
        is_first = "train/loss" not in runner.message_hub.log_scalars
        is_last = self.end_of_epoch(runner.train_dataloader, batch_idx) or self.is_last_train_iter(runner)
        if is_first or is_last or self.every_n_inner_iters(batch_idx, self._every):
            self._publish(runner)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        self._publish(runner)

    def _publish(self, runner: Runner) -> None:
        for outputs in self._waiting:
            super().after_train_iter(runner, 0, outputs=outputs)
        self._waiting.clear()


@HOOKS.register_module()
class ReuseMemoryHook(Hook):
    """Has glibc keep what a step frees. By default it returns each large tensor, and the next step faults it in again.

    The process then stays at its peak size. On a GPU, or with another C library, this does nothing.
    """

    def before_train(self, runner: Runner) -> None:
        if next(runner.model.parameters()).is_cpu and platform.libc_ver()[0] == "glibc":
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_M_MMAP_MAX, 0)
            mallopt(_M_TRIM_THRESHOLD, -1)


@HOOKS.register_module()
class CompileBackboneHook(Hook):
    """Runs the backbone through `torch.compile`, with one graph for each of a recipe's few sizes.

    mmengine's `compile=True` wraps the whole step instead, and compiles it again for each random draw.

    Args:
        **arguments: Of `torch.compile`. mode="reduce-overhead" asks for CUDA graphs.
    """

    _MAX_GRAPHS = 32

    def __init__(self, **arguments: Any) -> None:
        self.arguments = {"dynamic": False, **arguments}

    def before_train(self, runner: Runner) -> None:
        torch._dynamo.config.cache_size_limit = self._MAX_GRAPHS
        unwrapped(unwrapped(runner.model).backbone).compile(**self.arguments)
