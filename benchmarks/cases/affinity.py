"""Forward and backward through three levels of Res2Net-50's shapes. The results and all gradients are compared."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from cases import stock_affinity
from cases.common import BATCH_SIZE, DEVICE, ON_CPU
from interleaving import ROUNDS, Lap
from torch import Tensor

from mmpolyp.ops import affinity

PASSES = 1 if ON_CPU else 50


def prepare(folder: Path, lap: Lap) -> dict[str, Any]:
    return {"work": f"three levels, 44x44, batch {BATCH_SIZE}, forward and backward, fp32"}


def _time(propagate: Callable[..., Tensor], lap: Lap) -> np.ndarray:
    torch.manual_seed(0)
    shapes = ((1, 44, 44), (512, 44, 44), (1024, 22, 22), (2048, 11, 11))
    inputs = [torch.randn(BATCH_SIZE, *shape).relu().to(DEVICE).requires_grad_() for shape in shapes]
    for _ in range(1 + ROUNDS):
        for _ in range(PASSES):
            propagated = propagate(inputs[0].sigmoid(), inputs[1:])
            gradients = torch.autograd.grad(propagated.square().sum(), inputs)
        lap(PASSES * BATCH_SIZE)
    return torch.cat([each[0].flatten() for each in (propagated.detach(), *gradients)]).cpu().numpy()


def baseline(folder: Path, lap: Lap) -> np.ndarray:
    return _time(stock_affinity.propagate, lap)


def product(folder: Path, lap: Lap) -> np.ndarray:
    return _time(partial(affinity.propagate, align_corners=True), lap)
