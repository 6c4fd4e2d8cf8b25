"""`mmpolyp check`: what training would object to, what else is worth knowing, and frames to look at."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from mmpolyp.data.checks import frame_duplicates, inspect
from mmpolyp.data.duplicates import describe_duplicates
from mmpolyp.data.frames import Frame
from mmpolyp.data.images import read_image
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.lesion_sets import examine_lesions, is_lesion_set
from mmpolyp.data.lesions import MODALITIES, Lesion
from mmpolyp.data.parallel import map_files
from mmpolyp.data.sets import LabelledSet, examine_set, labels_of, polyp_free_notice
from mmpolyp.data.sheets import MAX_TILES, spread, tile
from mmpolyp.data.splits import owners_of
from mmpolyp.errors import UserError

_DUPLICATES_SHOWN = 20


@dataclass
class Audit:
    summary: str
    problems: list[str]
    notices: list[str]
    tiles: list[np.ndarray] = field(default_factory=list)


def audit(source: Path, scribble_encoding: str | None = None, folds: int = 5) -> Audit:
    return _audit_lesions(source, folds) if is_lesion_set(source) else _audit_frames(source, scribble_encoding)


def _audit_frames(source: Path, scribble_encoding: str | None) -> Audit:
    listing = list_frames(source)
    frames = listing.frames
    has_scribbles = any(frame.scribble for frame in frames)
    data, problems = examine_set(listing, frames, "scribble" if has_scribbles else "mask", scribble_encoding)
    if with_both := [frame for frame in frames if frame.mask and frame.kind_in(data.kind) != "mask"]:
        problems += examine_set(listing, with_both, "mask")[1]
    if not problems and not data.has_polyps:
        problems.append("No label marks a polyp, so there is nothing to learn.")

    training = [frame for frame in frames if frame.split in (None, "train")]
    notices = data.notices + _duplicate_notices(frames) + (polyp_free_notice(training) if training else [])
    splits = Counter(frame.split for frame in frames if frame.split)
    summary = data.describe() + "".join(f"; {split}: {count}" for split, count in splits.items())
    tiles = map_files("Drawing", lambda frame: _frame_tile(frame, data), spread(frames))
    return Audit(summary, list(dict.fromkeys(problems)), notices, [each for each in tiles if each is not None])


def _duplicate_notices(frames: Sequence[Frame]) -> list[str]:
    """Between the parts or, before there are any, between those that a split could part."""
    ordered = sorted(frames, key=lambda frame: frame.split != "train")
    sides = [frame.split or (owners_of(frame) or [frame.name])[0] for frame in ordered]
    duplicates = frame_duplicates([frame.image for frame in ordered], sides)
    if any(frame.split or owners_of(frame) for frame in frames):
        return describe_duplicates(duplicates, _DUPLICATES_SHOWN)
    copies = [f"{each.image} is a copy of {each.twin}. Remove one." for each in duplicates if each.is_exact]
    near = (
        f"{len(duplicates) - len(copies)} frame(s) closely resemble another. `mmpolyp split` keeps those on one side."
    )
    return copies[:_DUPLICATES_SHOWN] + [near] * (len(duplicates) > len(copies))


def _frame_tile(frame: Frame, data: LabelledSet) -> np.ndarray | None:
    """None for a frame that cannot be read. A label that cannot is left out."""
    if inspect(frame.image, "image").problem:
        return None
    rgb = read_image(frame.image)
    try:
        is_decodable = data.encoding or frame.kind_in(data.kind) == "mask"
        labels = labels_of(frame, data.kind, data.encoding, rgb.shape[:2]) if is_decodable else None
    except UserError:
        labels = None
    return tile(rgb, frame.name + " (polyp-free)" * frame.polyp_free, labels)


def _audit_lesions(source: Path, folds: int) -> Audit:
    data, problems = examine_lesions(source, min_groups=folds)
    paired = [lesion for lesion in data.lesions if all(lesion.views.values())] or data.lesions
    shown = spread(sorted(paired, key=lambda lesion: lesion.label), MAX_TILES // 2)
    return Audit(data.describe(), problems, data.notices, [each for lesion in shown for each in _lesion_tiles(lesion)])


def _lesion_tiles(lesion: Lesion) -> list[np.ndarray]:
    """Its first crop of each modality, if all of those can be cut."""
    tiles = []
    for modality in MODALITIES:
        for view in lesion.views[modality][:1]:
            size = inspect(view.image, "image").size
            if size is None or (view.box and not view.box.fits(*size)):
                return []
            rgb = read_image(view.image)
            tiles.append(tile(view.box.crop(rgb) if view.box else rgb, f"{lesion.name} {lesion.label}, {modality}"))
    return tiles
