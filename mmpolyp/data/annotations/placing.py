"""Where imported frames go in a set: their names, their manifest rows and their parts."""

import filecmp
import hashlib
import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from mmpolyp.data.annotations.finding import Found
from mmpolyp.data.files import frame_name
from mmpolyp.data.frames import Frame
from mmpolyp.data.manifest import MANIFEST_FILE, list_manifest
from mmpolyp.data.splits import owners_of
from mmpolyp.data.tables import identifier


def target_frames(found_frames: Sequence[Found | None], earlier: Sequence[Frame], out: Path) -> Iterator[Frame | None]:
    """The set's own frame where it has that file. Else a new one, with what the file's manifest knows of it."""
    namesakes = defaultdict(list)
    for frame in earlier:
        namesakes[frame.image.stem].append(frame)
    taken = {identifier(name_in(out, frame)) for frame in earlier}
    manifest_above, rows_in = cache(_manifest_above), cache(_rows_in)
    for found in found_frames:
        if found is None:
            yield None
            continue
        name = found.name
        if identifier(name) in taken:
            name = f"{name}-{hashlib.sha256(found.path.read_bytes()).hexdigest()[:8]}"
        known = [frame for each in (found.name, name) for frame in namesakes.get(each.rpartition("/")[2], ())]
        same = next(
            (each for each in known if each.image.is_file() and filecmp.cmp(each.image, found.path, False)), None
        )
        while not same and identifier(name) in taken:
            name += "_"
        taken.add(identifier(name))
        cells = {"video": found.video, "frame": str(found.video_frame)} if found.video else {}
        source = rows_in(manifest_above(found.path.parent)).get(_key(found.path))
        source = source or Frame(name, found.path, procedure=found.video and identifier(found.video), cells=cells)
        image = out / "images" / f"{name}{found.path.suffix}"
        yield same or replace(source, name=name, image=image, scribble=None, mask=None, polyp_free=False)


def _manifest_above(folder: Path) -> Path | None:
    candidates = (each / MANIFEST_FILE for each in (folder.absolute(), *folder.absolute().parents[:4]))
    return next((path for path in candidates if path.is_file()), None)


def _rows_in(manifest: Path | None) -> dict[str, Frame]:
    return {_key(frame.image): frame for frame in list_manifest(manifest).frames} if manifest else {}


def _key(image: Path) -> str:
    return os.path.normpath(image.absolute())


def name_in(out: Path, frame: Frame) -> str:
    images = out / "images"
    return frame_name(frame.image.relative_to(images)) if frame.image.is_relative_to(images) else frame.name


def joined(earlier: Sequence[Frame], imported: Sequence[Frame]) -> list[Frame]:
    """In a set that is split, a new frame goes where its patient or video is, and otherwise to training."""
    frames = {frame.image: frame for frame in earlier}
    split_of = {owner: frame.split for frame in earlier for owner in owners_of(frame)}
    is_split = any(frame.split for frame in earlier) or (not earlier and all(frame.split for frame in imported))
    for frame in imported:
        if frame.image not in frames:
            splits = [*map(split_of.get, owners_of(frame)), frame.split, "train"]
            frame = replace(frame, split=next(filter(None, splits)) if is_split else None)
        frames[frame.image] = frame
    return list(frames.values())
