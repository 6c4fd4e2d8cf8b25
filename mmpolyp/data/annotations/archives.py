"""Unpacking a zip file, within its folder and within limits."""

import shutil
import zipfile
import zlib
from collections.abc import Container
from pathlib import Path, PureWindowsPath

from mmpolyp.errors import UserError

MAX_BYTES = 20 * 10**9
MAX_RATIO, _ANY_RATIO_UP_TO = 100, 64 * 10**6


def unpack(path: Path, folder: Path, suffixes: Container[str]) -> None:
    """Only files with `suffixes` are written. The zip's index is checked before any is."""
    try:
        with zipfile.ZipFile(path) as archive:
            members = {member: PureWindowsPath(member.filename) for member in archive.infolist() if not member.is_dir()}
            if escaping := [member.filename for member, name in members.items() if name.anchor or ".." in name.parts]:
                raise UserError(f"{path} was refused: its entry {escaping[0]!r} would land outside its folder.")
            size = sum(member.file_size for member in members)
            if size > min(MAX_BYTES, max(_ANY_RATIO_UP_TO, MAX_RATIO * path.stat().st_size)):
                raise UserError(
                    f"{path} was refused: it unpacks to {size / 10**6:,.0f} MB, over {MAX_RATIO} times its size "
                    f"or over {MAX_BYTES // 10**9} GB. If you trust it, unpack it yourself and import the folder."
                )
            for member, name in members.items():
                if name.suffix.lower() in suffixes:
                    target = folder.joinpath(*name.parts)
                    target.parent.mkdir(parents=True, exist_ok=True)
                    with archive.open(member) as source, target.open("wb") as file:
                        shutil.copyfileobj(source, file)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise UserError(f"{path} cannot be unpacked ({error}). Export it again.") from None
