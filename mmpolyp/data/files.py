"""Finding image files in a folder, and naming them so that frames and labels pair up."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from pathlib import Path, PurePath

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
VIDEO_SUFFIXES = frozenset(
    {".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ts", ".webm", ".wmv"}
)
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN"})
_DIGITS = re.compile(r"[0-9]+")


def list_files(folder: Path, skip: Iterable[Path] = (), suffixes: Container[str] = IMAGE_SUFFIXES) -> Iterator[Path]:
    """Files at any depth, without hidden files, system clutter and the folders in `skip`."""
    closed = {folder.resolve(), *(path.resolve() for path in skip)}  # also stops symlink loops
    with os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: natural_order(entry.name))
    for entry in entries:
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        path = folder / entry.name
        if not entry.is_dir():
            if path.suffix.lower() in suffixes:
                yield path
        elif path.resolve() not in closed:
            yield from list_files(path, closed, suffixes)


def frame_name(relative_path: PurePath | str) -> str:
    """The path without its extension. macOS and Windows spell accents differently, hence NFC."""
    return unicodedata.normalize("NFC", os.path.splitext(relative_path)[0].replace(os.sep, "/"))  # noqa: PTH122


def index_images(
    folder: Path, skip: Iterable[Path] = (), suffixes: Container[str] = IMAGE_SUFFIXES
) -> tuple[dict[str, Path], list[str]]:
    """Image files by frame name, and a problem for each name that several files share."""
    by_name = defaultdict(list)
    prefix_length = len(str(folder / "x")) - 1  # `relative_to` would take longer than listing the folder
    for path in list_files(folder, skip, suffixes):
        by_name[frame_name(str(path)[prefix_length:])].append(path)
    collisions = [
        f"{' and '.join(map(str, paths))} have the same name but for the extension. Rename or remove one."
        for paths in by_name.values()
        if len(paths) > 1
    ]
    return {name: paths[0] for name, paths in by_name.items()}, collisions


def natural_order(name: str) -> tuple[str, str]:
    """A sort key under which `frame2` comes before `frame10`."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name), name


def video_frame_name(video_name: str, index: int) -> str:
    return f"{frame_name(PurePath(video_name)).lstrip('.')}_{index:06}"
