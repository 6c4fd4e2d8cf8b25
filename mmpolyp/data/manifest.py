"""The CSV manifest: one row a frame, with paths relative to the CSV."""

import itertools
import os
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mmpolyp.data.files import frame_name
from mmpolyp.data.frames import Frame, Listing
from mmpolyp.data.tables import identifier, locate, read_rows, write_rows
from mmpolyp.errors import UserError
from mmpolyp.storage import check_format_version

_POLYP_FREE_LABELS = ("polypfree", "nopolyp")
_SPLIT_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
SPLIT_NAME = re.compile(r"train|(val|test)([-_].+)?")
MANIFEST_FILE = "manifest.csv"
FORMAT_VERSION = 1
_FIRST_COLUMNS = ("image", "scribble", "mask", "label", "patient", "video", "time", "split")


def list_manifest(path: Path) -> Listing:
    listing = Listing(path)
    rows = read_rows(path, "image")
    versions = [row.get("format_version", "").partition(".")[0] for _, row in rows]
    check_format_version(path, max((int(text) for text in versions if text.isdecimal()), default=1), FORMAT_VERSION)
    has_splits = any("split" in row for _, row in rows)
    line_of_image: dict[Path, int] = {}
    for line, row in rows:
        where = f"{path}, line {line}"
        if "image" not in row:
            listing.problems.append(f"{where}: the image cell is empty.")
            continue
        frame = _frame(path.parent, row)
        first_line = line_of_image.setdefault(frame.image, line)
        if first_line != line:
            listing.problems.append(f"{where}: {row['image']} is on line {first_line} too. Keep one row.")
            continue
        if has_splits and not SPLIT_NAME.fullmatch(frame.split or ""):
            listing.split_problems.append(f"{where}: the split is {frame.split or ''!r}. Write train, val or test.")
        listing.frames.append(frame)
    listing.frames = _named(listing.frames)
    listing.split_problems += _shared_patients(listing.frames)
    listing.problems += _name_collisions(listing.frames) + listing.split_problems
    if any(frame.cells.get("scribble_encoding") for frame in listing.frames):
        listing.scribble_encoding = _stated_encoding(path, listing.frames)
    return listing


def _stated_encoding(path: Path, frames: list[Frame]) -> str:
    stated, *others = {text for frame in frames if (text := frame.cells.get("scribble_encoding"))}
    if others:
        raise UserError(f"{path} states more than one scribble_encoding. A set has one.")
    return stated


def _frame(folder: Path, row: dict[str, str]) -> Frame:
    files = {column: locate(folder, row[column]) for column in ("image", "mask", "scribble") if column in row}
    split = row.get("split", "").lower()
    return Frame(
        name="",
        image=files["image"],
        mask=files.get("mask"),
        scribble=files.get("scribble"),
        patient=identifier(row.get("patient", "")) or None,
        lesion=identifier(row.get("lesion", "")) or None,
        split=_SPLIT_SPELLINGS.get(split, split) or None,
        polyp_free=_says_polyp_free(row),
        procedure=identifier(row.get("procedure") or row.get("video", "")) or None,
        train_on_mask=row.get("train_on", "").lower() == "mask",
        cells=row,
    )


def _says_polyp_free(row: Mapping[str, str]) -> bool:
    return re.sub("[^a-z]", "", row.get("label", "").lower()) in _POLYP_FREE_LABELS


def write_manifest(path: Path, frames: Sequence[Frame], folder: Path | None = None) -> None:
    """`folder` is where the manifest will lie, if that is not where it is written."""
    home = os.path.abspath(folder or path.parent)  # noqa: PTH100 (resolving would follow links)

    def row(frame: Frame) -> dict[str, object]:
        files = {"image": frame.image, "scribble": frame.scribble, "mask": frame.mask}
        own_label = None if _says_polyp_free(frame.cells) else frame.cells.get("label")
        return {
            "patient": frame.patient,
            **frame.cells,
            **{column: file and os.path.relpath(file, home).replace(os.sep, "/") for column, file in files.items()},
            "label": "polyp-free" if frame.polyp_free else own_label,
            "split": frame.split,
            "train_on": "mask" if frame.train_on_mask else None,
        }

    columns = list(dict.fromkeys([*_FIRST_COLUMNS, "train_on", *(name for frame in frames for name in frame.cells)]))
    columns = [column for column in columns if column not in ("", "format_version")]
    rows = ([*map(cells.get, columns), FORMAT_VERSION] for cells in map(row, frames))
    write_rows(path, itertools.chain([[*columns, "format_version"]], rows))


def _named(frames: list[Frame]) -> list[Frame]:
    """Name frames from the deepest folder that holds them all, as `predict` on that folder does."""
    paths = [Path(os.path.normpath(frame.image.absolute())) for frame in frames]
    root = os.path.commonpath([path.parent for path in paths]) if paths else ""
    return [replace(frame, name=frame_name(path.relative_to(root))) for frame, path in zip(frames, paths, strict=True)]


def _name_collisions(frames: list[Frame]) -> list[str]:
    first_of_name: dict[str, Frame] = {}
    return [
        f"{first.image} and {frame.image} have the same name but for the extension. Rename or remove one."
        for frame in frames
        if (first := first_of_name.setdefault(frame.name, frame)) is not frame
    ]


def _shared_patients(frames: list[Frame]) -> list[str]:
    splits_of_owner = defaultdict(set)
    for frame in frames:
        for owner in (frame.patient and f"Patient {frame.patient}", frame.procedure and f"Video {frame.procedure}"):
            if owner and frame.split:
                splits_of_owner[owner].add(frame.split)
    return [
        f"{owner} is in {' and '.join(sorted(splits))}. Put all of a patient's frames in one split."
        for owner, splits in splits_of_owner.items()
        if len(splits) > 1
    ]
