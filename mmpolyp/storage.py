"""Writing files whole or not at all, and checking the version of a stored format."""

import json
import os
from pathlib import Path
from typing import Any

from mmpolyp.errors import UserError


def write_whole(path: Path, content: bytes) -> None:
    """An interruption leaves the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.getpid()}-{hash(path.name):x}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_format_version(path: Path, found: int, newest_known: int) -> None:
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
