"""Replaying a backbone's passes as CUDA graphs. A fast GPU otherwise waits for Python to launch each kernel."""

import threading
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from mmengine.hooks import Hook
from mmengine.runner import Runner
from torch import Tensor, nn

from mmpolyp.engine.backbone import TimmBackbone
from mmpolyp.registry import HOOKS

_MAX_RECORDINGS = 32


def _uncached_autocast() -> torch.autocast:
    """The precision in force. A graph must convert its weights itself, as the cache does not outlive a step."""
    return torch.autocast("cuda", torch.get_autocast_dtype("cuda"), torch.is_autocast_enabled("cuda"), False)


def replay_for_inference(backbone: nn.Module) -> None:
    """Have a `TimmBackbone` on a GPU replay its pass on the first shape that it meets. Threads take turns."""
    if not (isinstance(backbone, TimmBackbone) and next(backbone.parameters()).is_cuda):
        return
    eager, lock, graph, recorded = backbone.forward, threading.Lock(), torch.cuda.CUDAGraph(), list[Tensor]()

    def forward(images: Tensor) -> tuple[Tensor, ...]:
        if not torch.is_inference_mode_enabled():
            return eager(images)
        with lock, torch.cuda.device(images.device), _uncached_autocast():
            if not recorded:
                eager(own := images.clone())
                with torch.cuda.graph(graph, stream=torch.cuda.Stream(), capture_error_mode="thread_local"):
                    recorded.extend([own, *eager(own)])
            if images.shape != recorded[0].shape:
                return eager(images)
            recorded[0].copy_(images)
            graph.replay()
            return tuple(level.clone() for level in recorded[1:])

    backbone.forward = forward  # type: ignore[method-assign]


class _Recording:
    """The forward and backward pass of `backbone` on images of one shape."""

    def __init__(self, backbone: nn.Module, images: Tensor, pool: Any) -> None:
        self.images = images.clone()
        # Aliases share the weights' memory, but not their place in the autograd graph of the running step.
        weights = {name: each.detach().requires_grad_() for name, each in _trained(backbone).items()}
        buffers = {name: each.clone() for name, each in backbone.named_buffers()}

        def forward(tensors: dict[str, Tensor]) -> tuple[Tensor, ...]:
            with _uncached_autocast():
                return torch.func.functional_call(backbone, tensors, self.images)

        def backward(levels: tuple[Tensor, ...]) -> tuple[Tensor, ...]:
            with torch.autocast("cuda", enabled=False):
                return torch.autograd.grad(levels, list(weights.values()), self.level_gradients, materialize_grads=True)

        stream = torch.cuda.Stream()
        stream.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(stream):  # a rehearsal, which leaves the BatchNorm statistics alone
            levels = forward({**weights, **buffers})
            self.level_gradients = [torch.zeros_like(level) for level in levels]
            backward(levels)
            del levels
        self.forward, self.backward = torch.cuda.CUDAGraph(), torch.cuda.CUDAGraph()
        with torch.cuda.graph(self.forward, pool, stream, capture_error_mode="thread_local"):  # loaders have threads
            levels = forward(weights)
        with torch.cuda.graph(self.backward, pool, stream, capture_error_mode="thread_local"):
            self.gradients = backward(levels)
        self.levels = [level.detach() for level in levels]


class _Replay(torch.autograd.Function):
    """What it returns is copied, since the next replay overwrites a recording's tensors."""

    @staticmethod
    def forward(context: Any, recording: _Recording, images: Tensor, *weights: Tensor) -> tuple[Tensor, ...]:
        context.recording = recording
        recording.images.copy_(images)
        recording.forward.replay()
        return tuple(level.clone() for level in recording.levels)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        torch._foreach_copy_(context.recording.level_gradients, list(gradients))
        context.recording.backward.replay()
        return None, None, *torch._foreach_mul(list(context.recording.gradients), 1)


def _trained(backbone: nn.Module) -> dict[str, Tensor]:
    return {name: each for name, each in backbone.named_parameters() if each.requires_grad}


@HOOKS.register_module()
class CudaGraphHook(Hook):
    """Records a `TimmBackbone` once for each shape. It does nothing on a CPU, with several processes or if compiled.

    The nth pass of a step has one pool of memory, whatever its shape, as only one such pass is alive at a time.
    """

    priority = "LOW"  # after CompileBackboneHook

    def __init__(self) -> None:
        self._recordings: dict[tuple[Any, ...], _Recording] = {}
        self._pools: dict[int, Any] = defaultdict(torch.cuda.graph_pool_handle)
        self._passes, self._is_recording = 0, False

    def before_train(self, runner: Runner) -> None:
        backbone = None if runner.distributed else getattr(runner.model, "backbone", None)
        if isinstance(backbone, TimmBackbone) and not backbone._compiled_call_impl:
            weights = list(_trained(backbone).values())
            if weights and weights[0].is_cuda:
                backbone.forward = self._replaying(backbone, weights)  # type: ignore[method-assign]

    def before_train_iter(self, runner: Runner, batch_idx: int, data_batch: Any = None) -> None:
        self._passes = 0

    def _replaying(self, backbone: nn.Module, weights: list[Tensor]) -> Callable[..., tuple[Tensor, ...]]:
        eager = backbone.forward

        def forward(images: Tensor) -> tuple[Tensor, ...]:
            if self._is_recording or images.requires_grad or not (backbone.training and torch.is_grad_enabled()):
                return eager(images)
            self._passes += 1
            key = (self._passes, images.shape, images.dtype)
            if key not in self._recordings:
                if len(self._recordings) == _MAX_RECORDINGS:
                    return eager(images)
                self._is_recording = True
                self._recordings[key] = _Recording(backbone, images, self._pools[self._passes])
                self._is_recording = False
            return _Replay.apply(self._recordings[key], images, *weights)

        return forward
