"""Notices and progress. Both go to stderr, so that stdout holds results alone."""

import io
import os
import sys
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from tqdm import tqdm

_BAR_FORMAT = "{desc}: {percentage:3.0f}% {n_fmt}/{total_fmt}, {elapsed} so far, {remaining} left{postfix}"


def is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def notify(message: str) -> None:
    if is_first_process():
        tqdm.write(message, file=sys.stderr)


@contextmanager
def quiet_imports() -> Iterator[None]:
    """On import, the host packages report optional parts that nothing here uses, partly on stdout."""
    with redirect_stdout(io.StringIO()), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Fail to import ``MultiScaleDeformableAttention``")
        yield


def progress(label: str, total: int, items: Iterable[Any] | None = None, done: int = 0) -> tqdm:
    """A count with the time left. Quick work shows nothing, and a log file gets few updates."""
    return tqdm(
        items,
        desc=label,
        total=total,
        initial=done,
        file=sys.stderr,
        bar_format=_BAR_FORMAT,
        mininterval=0.5 if sys.stderr.isatty() else 20,
        maxinterval=60,
        delay=2,
        smoothing=0,
        disable=not is_first_process(),
    )
