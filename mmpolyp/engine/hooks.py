"""Hooks that make a run repeatable, visible and safe to trust."""

import random
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.dist import broadcast
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmpolyp.console import notify, progress
from mmpolyp.engine.model_file import read_model
from mmpolyp.engine.randomness import step_rng
from mmpolyp.engine.weights import check_fit, weights_of
from mmpolyp.engine.wrappers import unwrapped
from mmpolyp.errors import UserError
from mmpolyp.registry import HOOKS


@HOOKS.register_module()
class StepSeedHook(Hook):
    """Seeds the global generators at each step, so that dropout too is the same after resuming."""

    priority = "HIGH"  # after RuntimeInfoHook, which publishes the step

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        seed = int(step_rng("global", per_process=True).integers(2**32))
        random.seed(seed)
        np.random.seed(seed)
        torch.manual_seed(seed)


@HOOKS.register_module()
class InitialWeightsHook(Hook):
    """Starts a run from a model file. A classifier's last layer starts anew, as the classes may be others."""

    priority = "HIGHEST"

    def __init__(self, path: str) -> None:
        self.path = Path(path)

    def before_train(self, runner: Runner) -> None:
        if runner.iter == 0:
            weights, _ = read_model(self.path)
            for name, part in unwrapped(runner.model).named_children():
                if name != "head" and any(key.startswith(f"{name}.") for key in weights):
                    own = weights_of(weights, f"{name}.")
                    check_fit(unwrapped(part), own, self.path, f"the recipe's {name}", exact=True)
                    unwrapped(part).load_state_dict(own, strict=False)


@HOOKS.register_module()
class ShareBuffersHook(Hook):
    """Gives every process the first one's BatchNorm statistics, so that all score the model that is saved."""

    priority = "HIGH"

    def before_val(self, runner: Runner) -> None:
        share_buffers(runner.model)

    after_train = before_val


def share_buffers(model: torch.nn.Module) -> None:
    for buffer in model.buffers():
        broadcast(buffer)


@HOOKS.register_module()
class FiniteLossHook(Hook):
    """Stops a run that has diverged, before it replaces a good checkpoint."""

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        self._check(runner)

    def before_save_checkpoint(self, runner: Runner, checkpoint: dict[str, Any]) -> None:
        self._check(runner)

    def _check(self, runner: Runner) -> None:
        losses = runner.message_hub.log_scalars.get("train/loss")
        if losses is not None and not np.isfinite(losses.current()):
            raise UserError(
                f"The loss is not finite by step {runner.iter + 1}. Earlier checkpoints are kept. "
                "Try a lower optim_wrapper.optimizer.lr."
            )


@HOOKS.register_module()
class ProgressHook(Hook):
    """Shows the steps done, the time left and each validation score on stderr."""

    priority = "BELOW_NORMAL"
    _LOSS_WINDOW = 50

    def before_train(self, runner: Runner) -> None:
        self.bar = progress("Training", runner.max_iters, done=runner.iter)

    def after_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None, outputs: Any = None) -> None:
        loss = runner.message_hub.get_scalar("train/loss").mean(self._LOSS_WINDOW)
        self.bar.set_postfix_str(f"loss {loss:.3f}", refresh=False)
        self.bar.update()

    def after_val_epoch(self, runner: Runner, metrics: dict[str, float] | None = None) -> None:
        if headline := next(iter((metrics or {}).items()), None):
            notify(f"Validation at step {runner.iter}: {headline[0]} {headline[1]:.4f}")

    def after_train(self, runner: Runner) -> None:
        self.bar.close()
