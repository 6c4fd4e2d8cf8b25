"""The work folder: one run at a time, and never a new run over an old one."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from mmengine.dist import barrier, is_main_process

from mmpolyp.data.sets import LabelledSet
from mmpolyp.errors import UserError
from mmpolyp.storage import check_format_version, write_whole

SPLIT_FILE = "split.json"
SPLIT_FORMAT_VERSION = 1
_RESULT_PATTERNS = ("*.pth", "model.safetensors", "stage*/*.pth", "stage*/model.safetensors")


def holds_run(work_dir: Path) -> bool:
    """A start that failed before its first checkpoint left nothing to lose, and does not count."""
    return any(any(work_dir.glob(pattern)) for pattern in _RESULT_PATTERNS)


def refuse_overwriting(work_dir: Path, resume: bool) -> None:
    if work_dir.exists() and not work_dir.is_dir():
        raise UserError(f"{work_dir} is a file, so it cannot be the work folder.")
    if holds_run(work_dir) and not resume:
        raise UserError(f"{work_dir} already holds a run. Continue it with --resume, or choose another --work-dir.")


@contextmanager
def occupied(work_dir: Path) -> Iterator[None]:
    """Hold the folder against other runs. The system drops the lock when a process dies."""
    lock = FileLock(work_dir / ".lock", timeout=0)
    if is_main_process():
        work_dir.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire()
        except Timeout:
            raise UserError(f"Another run is using {work_dir}. Choose another --work-dir.") from None
    try:
        barrier()
        yield
    finally:
        lock.release()


def record_split(work_dir: Path, sets: dict[str, LabelledSet]) -> None:
    """Save which frames train and validate, and refuse to continue a run on other training frames."""
    path = work_dir / SPLIT_FILE
    names = {part: [frame.name for frame in data.frames] for part, data in sets.items()}
    if path.is_file() and holds_run(work_dir):
        stored: dict[str, Any] = json.loads(path.read_bytes())
        check_format_version(path, stored["format_version"], SPLIT_FORMAT_VERSION)
        if stored.get("train") != names.get("train"):
            raise UserError(
                f"The run in {work_dir} began on other training frames (see {SPLIT_FILE} there). "
                "Resume it with its own data, or choose another --work-dir."
            )
    elif is_main_process():
        write_whole(path, json.dumps({"format_version": SPLIT_FORMAT_VERSION, **names}, indent=1).encode())
