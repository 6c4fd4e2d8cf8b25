"""Work on many files, on all cores."""

import itertools
import multiprocessing
import os
import signal
import sys
from collections.abc import Callable, Iterable, Sized
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from mmpolyp.console import progress

_MAX_WORKERS = 8
_ITEMS_A_TASK, _TASKS_IN_FLIGHT = 16, 32
_WORTH_FORKING = 300
_LEAVE_CTRL_C = (signal.SIGINT, signal.SIG_IGN)  # to the parent, which prints one line

Item = TypeVar("Item")
Result = TypeVar("Result")


def map_files(
    label: str, work: Callable[[Item], Result], items: Iterable[Item], total: int = 0, forks: bool = False
) -> list[Result]:
    """Apply `work`, in order, with progress. Few items are in flight, so they may be a long stream.

    Decoders release the GIL, so threads serve. `forks` allows processes, for work that is much Python and pickles.
    """
    total = len(items) if isinstance(items, Sized) else total
    stream, results = iter(items), list[Result]()
    tasks = iter(lambda: list(itertools.islice(stream, _ITEMS_A_TASK)), [])
    with _pool(forks and total > _WORTH_FORKING) as pool, progress(label, total) as bar:
        while chunk := list(itertools.islice(tasks, _TASKS_IN_FLIGHT)):
            for done in pool.map(partial(_apply, work), chunk):
                results += done
                bar.update(len(done))
    return results


def _apply(work: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    return [work(item) for item in items]


def _pool(forks: bool) -> Executor:
    workers = min(os.cpu_count() or 1, _MAX_WORKERS)
    if forks and sys.platform == "linux" and "torch" not in sys.modules:  # torch's threads make forking unsafe
        return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), signal.signal, _LEAVE_CTRL_C)
    return ThreadPoolExecutor(workers)
