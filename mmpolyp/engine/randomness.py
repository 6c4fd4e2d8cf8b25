"""Random draws as a function of the run's seed and step.

mmengine's checkpoints hold no generator state. Drawing this way makes a resumed run repeat an
uninterrupted one, and lets all processes agree without talking.
"""

import zlib

import numpy as np
from mmengine.dist import get_rank
from mmengine.logging import MessageHub


def step_rng(purpose: str, per_process: bool = False) -> np.random.Generator:
    """The generator for `purpose` at this step. Outside a runner it follows numpy's global seed."""
    hub = MessageHub.get_current_instance()
    step = hub.get_info("iter")
    if step is None or hub.get_info("loop_stage") != "train":
        return np.random.default_rng(np.random.randint(2**31))
    rank = get_rank() if per_process else 0
    return np.random.default_rng([hub.get_info("seed") or 0, step, rank, zlib.crc32(purpose.encode())])
