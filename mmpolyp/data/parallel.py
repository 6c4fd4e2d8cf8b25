"""Work on many files, on all cores."""

import itertools
import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from mmpolyp.console import progress

_MAX_WORKERS = 8
_ITEMS_A_TASK = 16
_WORTH_FORKING = 100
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
        for done in _in_order(pool, partial(_apply, work), tasks):
            results += done
            bar.update(len(done))
    return results


def map_streams(
    label: str, work: Callable[[Item], Result], items: Iterable[Item], streams: int, total: int = 0
) -> Iterator[Result]:
    """For a model's work: one item a thread, and each result as soon as those before it are done."""
    with ThreadPoolExecutor(streams) as pool:
        yield from progress(label, len(items) if isinstance(items, Sized) else total, _in_order(pool, work, items))


def _in_order(pool: Executor, work: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`pool.map`, but it runs only a little ahead, so memory is flat and an error or Ctrl-C stops it soon."""
    pending = deque[Future[Result]]()
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) > 2 * worker_count():
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def worker_count() -> int:
    return min(usable_cores(), _MAX_WORKERS)


def _apply(work: Callable[[Item], Result], items: list[Item]) -> list[Result]:
    return [work(item) for item in items]


def _pool(forks: bool) -> Executor:
    if forks and sys.platform == "linux" and "torch" not in sys.modules:  # torch's threads make forking unsafe
        return ProcessPoolExecutor(worker_count(), multiprocessing.get_context("fork"), signal.signal, _LEAVE_CTRL_C)
    return ThreadPoolExecutor(worker_count())
