"""Notices and progress. Both go to stderr, so that stdout holds results alone."""

import os
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

_BAR_FORMAT = "{desc}: {percentage:3.0f}% {n_fmt}/{total_fmt}, {elapsed} so far, {remaining} left{postfix}"


def is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


def notify(message: str) -> None:
    if is_first_process():
        tqdm.write(message, file=sys.stderr)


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
