"""Telling the tools' exports apart."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mmpolyp.data.annotations.archives import unpack
from mmpolyp.data.annotations.cvat import EXPORT_ADVICE, read_cvat
from mmpolyp.data.annotations.label_studio import read_label_studio, read_task
from mmpolyp.data.annotations.labelme import read_labelme
from mmpolyp.data.annotations.shapes import Annotation
from mmpolyp.data.files import IMAGE_SUFFIXES, list_files
from mmpolyp.errors import UserError

_SUFFIXES = (".json", ".xml")
_OWN_KEY = "format_version"


@dataclass
class Export:
    source: Path
    """As the user gave it."""
    root: Path
    """The folder that its files lie in, unpacked if need be."""
    files: list[Path]

    @property
    def home(self) -> Path:
        return self.source if self.source.is_dir() else self.source.parent

    def annotations(self) -> Iterator[tuple[Path, Annotation]]:
        """Each with its file. Nothing is kept, so the export can be gone through again."""
        for path in self.files:
            try:
                yield from ((path, annotation) for annotation in _read(path))
            except UserError as error:
                yield path, Annotation(str(path), "", problem=str(error))


def open_export(source: Path, scratch: Path) -> Export:
    """A file, a folder or a zip. `scratch` is a new folder for unpacking."""
    if not source.exists():
        raise UserError(f"{source} does not exist.")
    if source.is_file() and source.suffix.lower() in _SUFFIXES:
        return Export(source, source.parent, [source])
    root = source
    if source.is_file() and source.suffix.lower() == ".zip":
        root = scratch
        root.mkdir()
        unpack(source, root, {*_SUFFIXES, *IMAGE_SUFFIXES})
    if root.is_dir() and (files := list(list_files(root, suffixes=_SUFFIXES))):
        return Export(source, root, files)
    raise UserError(f"{source} holds no JSON of LabelMe or Label Studio, and no XML of CVAT. {EXPORT_ADVICE}")


def _read(path: Path) -> Iterator[Annotation]:
    with path.open("rb") as file:
        first_byte = file.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n")[:1]
    if path.suffix.lower() == ".xml":
        yield from read_cvat(path)
    elif first_byte == b"[":
        yield from read_label_studio(path)
    else:
        yield from _read_object(path)


def _read_object(path: Path) -> Iterator[Annotation]:
    try:
        content = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not whole JSON in UTF-8 ({error}). Save it again from its tool.") from None
    keys = content if isinstance(content, dict) else {}
    if "shapes" in keys:
        yield read_labelme(path, content)
    elif "data" in keys:
        yield read_task(path, content)
    elif "task" in keys and isinstance(content["task"], dict):  # as Label Studio writes to a target storage
        yield read_task(path, {**content["task"], "annotations": [content]})
    elif isinstance(content, list):
        yield from (read_task(path, task, number) for number, task in enumerate(content, start=1))
    elif _OWN_KEY not in keys:
        raise UserError(f"{path} is not a file of LabelMe or Label Studio. {EXPORT_ADVICE}")
