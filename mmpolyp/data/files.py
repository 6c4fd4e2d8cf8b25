"""Finding image files in a folder, and naming them so that frames and labels pair up."""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePath
from typing import TypeVar

from mmpolyp.console import progress

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN"})
_MAX_THREADS = 8

Item = TypeVar("Item")
Result = TypeVar("Result")


def list_images(folder: Path, skip: Iterable[Path] = ()) -> Iterator[Path]:
    """Image files at any depth, without hidden files, system clutter and the folders in `skip`."""
    closed = {folder.resolve(), *(path.resolve() for path in skip)}  # also stops symlink loops
    with os.scandir(folder) as scan:
        entries = sorted(scan, key=lambda entry: natural_order(entry.name))
    for entry in entries:
        if entry.name.startswith(".") or entry.name in _SYSTEM_FOLDERS:
            continue
        path = folder / entry.name
        if not entry.is_dir():
            if path.suffix.lower() in IMAGE_SUFFIXES:
                yield path
        elif path.resolve() not in closed:
            yield from list_images(path, closed)


def frame_name(relative_path: PurePath) -> str:
    """The path without its extension. macOS and Windows spell accents differently, hence NFC."""
    return unicodedata.normalize("NFC", relative_path.with_suffix("").as_posix())


def index_images(folder: Path, skip: Iterable[Path] = ()) -> tuple[dict[str, Path], list[str]]:
    """Image files by frame name, and a problem for each name that several files share."""
    by_name = defaultdict(list)
    for path in list_images(folder, skip):
        by_name[frame_name(path.relative_to(folder))].append(path)
    collisions = [
        f"{' and '.join(map(str, paths))} have the same name but for the extension. Rename or remove one."
        for paths in by_name.values()
        if len(paths) > 1
    ]
    return {name: paths[0] for name, paths in by_name.items()}, collisions


def natural_order(name: str) -> list[tuple[str, int]]:
    """A sort key under which `frame2` comes before `frame10`."""
    pieces = re.findall(r"([^0-9]*)([0-9]*)", name)
    return [*((text, int(digits or -1)) for text, digits in pieces), (name, 0)]


def map_files(label: str, work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Apply `work` in threads, in order, with progress. Image decoders release the GIL."""
    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS))
    try:
        return list(progress(label, len(items), pool.map(work, items)))
    finally:
        pool.shutdown(cancel_futures=True)
