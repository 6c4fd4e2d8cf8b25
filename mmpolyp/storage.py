"""Writing files whole, over no other and by one run at a time, and checking the version of a stored format."""

import itertools
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from mmpolyp.errors import UserError


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Write to the path that this gives. An interruption leaves the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}-{hash(path.name):x}.partial")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        if partial.exists():
            partial.unlink()


def write_whole(path: Path, content: bytes) -> None:
    with whole_file(path) as partial:
        partial.write_bytes(content)


@contextmanager
def locked(folder: Path, option: str) -> Iterator[None]:
    """Hold a folder against other runs. The system drops the lock when a process dies."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / ".lock", timeout=0).acquire()
    except Timeout:
        raise UserError(f"Another run is using {folder}. Choose another {option}.") from None
    with lock:
        yield


def unused_path(path: Path) -> Path:
    """The path itself, else NAME-2, NAME-3 and so on."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    return next(each for each in itertools.chain([path], numbered) if not each.exists())


def check_format_version(path: Path | str, found: int, newest_known: int) -> None:
    if found > newest_known:
        raise UserError(
            f"{path} has format version {found}, and this release reads up to {newest_known}. Upgrade mmpolyp."
        )


def write_versioned_json(path: Path, version: int, content: dict[str, Any]) -> None:
    write_whole(path, json.dumps({"format_version": version, **content}, indent=1).encode() + b"\n")


def read_versioned_json(path: Path, newest_known: int) -> dict[str, Any]:
    try:
        stored = json.loads(path.read_bytes())
        version = int(stored["format_version"])
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{path} is damaged, or was not written by mmpolyp.") from None
    check_format_version(path, version, newest_known)
    return stored
