"""Opening every file before it is used, to name all the problems at once."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from mmpolyp.data.duplicates import NEAR, PREVIEW_SIDE, Duplicate, duplicates_across, fingerprint
from mmpolyp.data.frames import Frame
from mmpolyp.data.images import open_image
from mmpolyp.data.labels import (
    POLYP,
    Encoding,
    LabelKind,
    Values,
    check_scribble_values,
    read_mask,
    read_scribble_values,
    summarise_values,
)
from mmpolyp.data.parallel import map_files
from mmpolyp.errors import UserError


class FileFacts(NamedTuple):
    problem: str | None = None
    size: tuple[int, int] | None = None
    """Width and height, once upright."""
    values: Values | None = None
    """Of a label file."""
    fingerprint: bytes | None = None
    """Of an image."""

    def holds(self, value: int) -> bool:
        return self.values is not None and value in self.values.present


_known: dict[tuple[Path, str], tuple[int, FileFacts]] = {}
"""By file and content: the file's version, and its facts."""


def inspect_files(paths: Sequence[Path], content: str) -> dict[Path, FileFacts]:
    """Decode "image", "mask" or "scribble" files. One that has not changed is decoded once a process."""
    versions = {path: _version(path) for path in paths}
    stale = [path for path, version in versions.items() if _known.get((path, content), (None,))[0] != version]
    found = map_files(f"Checking {content}s", partial(_inspect, content=content), list(map(str, stale)), forks=True)
    for path, facts in zip(stale, found, strict=True):
        _known[path, content] = (versions[path], facts)
    return {path: _known[path, content][1] for path in paths}


def inspect(path: Path, content: str) -> FileFacts:
    """Of a file that `inspect_files` may have opened already."""
    return _known[path, content][1] if (path, content) in _known else _inspect(str(path), content)


def _version(path: Path) -> int:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return 0
    return hash((status.st_ino, status.st_ctime_ns, status.st_mtime_ns, status.st_size))


def _inspect(name: str, content: str) -> FileFacts:
    path = Path(name)
    if not os.path.isfile(name):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        return FileFacts(f"{path}: no such file. Correct the path, or remove its row.")
    try:
        if content == "image":
            image = open_image(path, PREVIEW_SIDE)
            return FileFacts(size=image.info["full_size"], fingerprint=fingerprint(image))
        values = Image.fromarray(read_mask(path)) if content == "mask" else read_scribble_values(path)
    except UserError as error:
        return FileFacts(str(error))
    return FileFacts(size=values.size, values=summarise_values(values))


def fingerprints_of(images: Sequence[Path]) -> list[bytes | None]:
    """None for a file that cannot be read."""
    facts = inspect_files(images, "image")
    return [facts[image].fingerprint for image in images]


def frame_duplicates(images: Sequence[Path], sides: Sequence[str], least: float = NEAR) -> list[Duplicate]:
    """The images that have a double, exact or near, on another side."""
    return duplicates_across(images, fingerprints_of(images), sides, least) if len(set(sides)) > 1 else []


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
    if kind == "scribble" and encoding and label.values:
        try:
            check_scribble_values(path, label.values, encoding)
        except UserError as error:
            problems.append(str(error))
    if frame.polyp_free and marks_polyp(label, kind, encoding):
        problems.append(f"{path}: marks a polyp, but its frame is listed as polyp-free. Correct one of them.")
    return problems


def marks_polyp(label: FileFacts, kind: LabelKind, encoding: Encoding | None) -> bool:
    return label.holds(POLYP) if kind == "mask" else bool(encoding and label.holds(encoding["polyp"]))
