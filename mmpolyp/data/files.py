"""Finding image files in a folder, and naming them so that frames and labels pair up."""

import itertools
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sized
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePath
from typing import TypeVar

from mmpolyp.console import progress

IMAGE_SUFFIXES = frozenset({".bmp", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp"})
_SYSTEM_FOLDERS = frozenset({"__MACOSX", "@eaDir", "$RECYCLE.BIN"})
_MAX_THREADS = 8
_ITEMS_IN_FLIGHT = 64

Item = TypeVar("Item")
Result = TypeVar("Result")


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


def frame_name(relative_path: PurePath) -> str:
    """The path without its extension. macOS and Windows spell accents differently, hence NFC."""
    return unicodedata.normalize("NFC", relative_path.with_suffix("").as_posix())


def index_images(folder: Path, skip: Iterable[Path] = ()) -> tuple[dict[str, Path], list[str]]:
    """Image files by frame name, and a problem for each name that several files share."""
    by_name = defaultdict(list)
    for path in list_files(folder, skip):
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


def map_files(label: str, work: Callable[[Item], Result], items: Iterable[Item], total: int = 0) -> list[Result]:
    """Apply `work` in threads, in order, with progress. Few items are in flight, so they may be a long stream."""
    stream, results = iter(items), list[Result]()
    bar = progress(label, len(items) if isinstance(items, Sized) else total)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS)) as pool, bar:  # decoders release the GIL
        while chunk := list(itertools.islice(stream, _ITEMS_IN_FLIGHT)):
            results += pool.map(work, chunk)
            bar.update(len(chunk))
    return results


def video_frame_name(video_name: str, index: int) -> str:
    return f"{frame_name(PurePath(video_name)).lstrip('.')}_{index:06}"
