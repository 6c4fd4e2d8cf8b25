"""Writing files whole or not at all, and checking the version of a stored format."""

import os
from pathlib import Path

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
