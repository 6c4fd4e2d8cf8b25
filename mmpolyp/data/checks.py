"""Opening every file before it is used, to name all the problems at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from mmpolyp.data.files import map_files
from mmpolyp.data.frames import Frame
from mmpolyp.data.images import open_image
from mmpolyp.data.labels import (
    POLYP,
    Encoding,
    LabelKind,
    check_scribble_values,
    count_values,
    read_mask,
    read_scribble_values,
)
from mmpolyp.errors import UserError


@dataclass(frozen=True)
class FileFacts:
    problem: str | None = None
    size: tuple[int, int] | None = None
    """Width and height, once upright."""
    value_counts: np.ndarray | None = None
    """Of a label file: how many pixels hold each value."""

    def holds(self, value: int) -> bool:
        return self.value_counts is not None and bool(self.value_counts[value])


def inspect_files(paths: Sequence[Path], content: str) -> dict[Path, FileFacts]:
    """Decode "image", "mask" or "scribble" files. One that has not changed is decoded once a process."""

    def inspect(path: Path) -> FileFacts:
        if not path.is_file():
            return FileFacts(f"{path}: no such file.")
        status = path.stat()
        return _inspect(path, content, (status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size))

    return dict(zip(paths, map_files(f"Checking {content}s", inspect, paths), strict=True))


@lru_cache(maxsize=200_000)
def _inspect(path: Path, content: str, version: tuple[int, ...]) -> FileFacts:
    try:
        if content == "image":
            return FileFacts(size=open_image(path).size)
        values = read_mask(path) if content == "mask" else read_scribble_values(path)
    except UserError as error:
        return FileFacts(str(error))
    return FileFacts(size=(values.shape[1], values.shape[0]), value_counts=count_values(values).astype(np.uint32))


def frame_problems(
    frame: Frame, kind: LabelKind, encoding: Encoding | None, image: FileFacts, label: FileFacts | None
) -> list[str]:
    problems = [facts.problem for facts in (image, label) if facts and facts.problem]
    path = frame.label_file(kind)
    if path is None or label is None:
        if not frame.polyp_free:
            problems.append(
                f"{frame.image}: has no {kind}. Add one, remove the frame, or mark it polyp-free in a manifest."
            )
        return problems
    if image.size and label.size and image.size != label.size:
        turned = " Draw labels on the frame as viewers show it, after its EXIF rotation."
        problems.append(
            f"{path}: is {label.size[0]}x{label.size[1]}, and its frame is {image.size[0]}x{image.size[1]}."
            + (turned if label.size == image.size[::-1] else " Save it at the frame's size.")
        )
    if encoding and label.value_counts is not None:
        try:
            check_scribble_values(path, label.value_counts, encoding)
        except UserError as error:
            problems.append(str(error))
    if frame.polyp_free and (encoding or kind == "mask") and label.holds(encoding["polyp"] if encoding else POLYP):
        problems.append(f"{path}: marks a polyp, but its frame is listed as polyp-free. Correct one of them.")
    return problems
