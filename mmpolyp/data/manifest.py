"""The CSV manifest: one row a frame, with paths relative to the CSV."""

import os
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from mmpolyp.data.files import frame_name
from mmpolyp.data.frames import Frame, Listing
from mmpolyp.data.tables import identifier, locate, read_rows

_POLYP_FREE_LABELS = ("polypfree", "nopolyp")
_SPLIT_SPELLINGS = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
_SPLIT = re.compile(r"train|val|test([-_].+)?")


def list_manifest(path: Path) -> Listing:
    listing = Listing(path)
    rows = read_rows(path, "image")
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
        elif has_splits and not _SPLIT.fullmatch(frame.split or ""):
            listing.problems.append(f"{where}: the split is {frame.split or ''!r}. Write train, val or test.")
        else:
            listing.frames.append(frame)
    listing.frames = _named(listing.frames)
    listing.problems += _name_collisions(listing.frames) + _shared_patients(listing.frames)
    return listing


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
        polyp_free=re.sub("[^a-z]", "", row.get("label", "").lower()) in _POLYP_FREE_LABELS,
    )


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
    splits_of_patient = defaultdict(set)
    for frame in frames:
        if frame.patient and frame.split:
            splits_of_patient[frame.patient].add(frame.split)
    return [
        f"Patient {patient} is in {' and '.join(sorted(splits))}. Put all of a patient's frames in one split."
        for patient, splits in splits_of_patient.items()
        if len(splits) > 1
    ]
