"""Timing contenders in turns, each in a process of its own, so that neither memory nor settings are shared."""

import importlib
import multiprocessing
import resource
import statistics
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import redirect_stdout, suppress
from importlib.util import find_spec
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

ROUNDS = 3

Lap = Callable[[int], None]
"""Ends a round of that many images, and waits for the next turn. The first round is the warm-up."""


def _serve(pipe: Connection, module: str, function: str, folder: Path) -> None:
    start = time.perf_counter()

    def lap(images: int) -> None:
        nonlocal start
        if _gpu_in_use():
            sys.modules["torch"].cuda.synchronize()
        pipe.send((time.perf_counter() - start, images))
        pipe.recv()
        start = time.perf_counter()

    with redirect_stdout(sys.stderr):
        result = getattr(importlib.import_module(f"cases.{module}"), function)(folder, lap)
    peaks = {"peak_megabytes": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3)}
    if _gpu_in_use():
        peaks["peak_gpu_megabytes"] = round(sys.modules["torch"].cuda.max_memory_allocated() / 1e6)
    pipe.send((result, peaks))


def _gpu_in_use() -> bool:
    return "torch" in sys.modules and sys.modules["torch"].cuda.is_initialized()


def _gpu_load() -> list[int]:
    """The first GPU's utilisation, if there is one and nvidia-ml-py is installed."""
    if not find_spec("pynvml"):
        return []
    import pynvml

    with suppress(pynvml.NVMLError):
        pynvml.nvmlInit()
        return [pynvml.nvmlDeviceGetUtilizationRates(pynvml.nvmlDeviceGetHandleByIndex(0)).gpu]
    return []


def _start(module: str, function: str, folder: Path) -> Connection:
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    context.Process(target=_serve, args=(theirs, module, function, folder)).start()
    return ours


def call(module: str, function: str, folder: Path) -> Any:
    """Run an untimed function in a child. A child's peak memory starts from its parent's, which must stay small."""
    return _start(module, function, folder).recv()[0]


def race(module: str, functions: Mapping[str, str], folder: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The figures of each contender, and what its function returned. Each calls `lap` 1 + ROUNDS times."""
    pipes, laps, loads = {}, {}, {name: list[int]() for name in functions}
    for name, function in functions.items():
        pipes[name] = _start(module, function, folder)
        laps[name] = [pipes[name].recv()]
    for _ in range(ROUNDS):
        for name, pipe in pipes.items():
            pipe.send(None)
            while not pipe.poll(0.05):
                loads[name] += _gpu_load()
            laps[name].append(pipe.recv())
    figures, results = {}, {}
    for name, pipe in pipes.items():
        pipe.send(None)
        results[name], peaks = pipe.recv()
        seconds, images = zip(*laps[name][1:], strict=True)
        figures[name] = {
            "seconds": round(statistics.mean(seconds), 4),
            "rounds": [round(each, 4) for each in seconds],
            "images_per_second": round(sum(images) / sum(seconds), 2),
            "warm_up_seconds": round(laps[name][0][0], 1),
            **peaks,
        }
        if loads[name] and "peak_gpu_megabytes" in peaks:
            figures[name]["gpu_utilisation_percent"] = round(statistics.mean(loads[name]))
    return figures, results


def speedup(slow: Mapping[str, Any], fast: Mapping[str, Any]) -> dict[str, Any]:
    """The spread is the least and the greatest ratio of one round."""
    ratios = [first / second for first, second in zip(slow["rounds"], fast["rounds"], strict=True)]
    return {
        "speedup": round(slow["seconds"] / fast["seconds"], 2),
        "spread": [round(min(ratios), 2), round(max(ratios), 2)],
    }
