"""`mmpolyp split`: parts that share no patient, video or near-duplicate frame."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from mmpolyp.data.checks import fingerprints_of, frame_duplicates, inspect_files
from mmpolyp.data.duplicates import Duplicate, duplicate_links
from mmpolyp.data.frames import Frame
from mmpolyp.data.groups import shuffled_order
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.lesion_sets import is_lesion_set
from mmpolyp.data.manifest import MANIFEST_FILE, write_manifest
from mmpolyp.data.splits import group_frames
from mmpolyp.data.staging import staged
from mmpolyp.errors import UserError, raise_problems


@dataclass
class Split:
    frames: list[Frame]
    manifest: Path | None
    """Where it was saved. None if the set had a split already, which stays as it is."""
    duplicates: list[Duplicate]
    """Across its parts."""


def split_set(
    source: Path,
    shares: Mapping[str, float],
    out: Path | None = None,
    seed: int = 0,
    redo: bool = False,
    by_folder: bool = True,
) -> Split:
    """`shares` are of the frames, by part. The rest train."""
    if min(shares.values()) < 0 or not sum(shares.values()) < 1:
        raise UserError("--val and --test are shares of the frames, and must add up to less than 1.")
    if is_lesion_set(source):
        raise UserError(f"{source} holds lesions to classify. `mmpolyp crossval` splits those, and saves its folds.")
    listing = list_frames(source)
    images = inspect_files([frame.image for frame in listing.frames], "image")
    listed = [problem for problem in listing.problems if not (redo and problem in listing.split_problems)]
    raise_problems(source, listed + [facts.problem for facts in images.values() if facts.problem])
    if not listing.frames:
        raise UserError(f"{source} holds no frames.")
    frames, manifest = listing.frames, None
    if redo or not any(frame.split for frame in frames):
        frames = assign_parts(frames, shares, seed, by_folder)
        manifest = _save(frames, source, out)
    elif out:
        manifest = _save(frames, source, out)
    ordered = sorted(frames, key=lambda frame: frame.split != "train")
    duplicates = frame_duplicates([frame.image for frame in ordered], [str(frame.split) for frame in ordered])
    return Split(frames, manifest, duplicates)


def assign_parts(frames: Sequence[Frame], shares: Mapping[str, float], seed: int, by_folder: bool) -> list[Frame]:
    """In shuffled order, a group joins a part if that brings the part nearer to its share."""
    links = duplicate_links(fingerprints_of([frame.image for frame in frames]))
    groups = group_frames(frames, links, by_folder)
    sizes = Counter(groups)
    free = sorted(sizes, key=lambda group: shuffled_order(f"{seed}/{group}"))
    wanted = {part: share * len(frames) for part, share in shares.items() if share}
    if len(free) <= len(wanted):
        raise UserError(
            f"The frames form {len(free)} group(s) of patients, videos, subfolders or near-duplicates: too few for "
            f"{len(wanted) + 1} parts. Add patients, or --test 0, or --ignore-folders if they are not procedures."
        )
    part_of: dict[str, str] = defaultdict(lambda: "train")
    for number, (part, missing) in enumerate(wanted.items()):
        taken: list[str] = []
        spare = len(free) - (len(wanted) - number)  # each later part needs a group, and so does training
        for group in free:
            if sizes[group] < 2 * missing and len(taken) < spare:
                taken.append(group)
                missing -= sizes[group]
        part_of.update(dict.fromkeys(taken or [min(free, key=sizes.__getitem__)], part))
        free = [group for group in free if group not in part_of]
    return [replace(frame, split=part_of[group]) for frame, group in zip(frames, groups, strict=True)]


def _save(frames: Sequence[Frame], source: Path, out: Path | None) -> Path:
    """A folder's own manifest is renewed, with the old one kept. No other file is replaced."""
    if out is None and source.is_dir():
        try:
            with staged(source) as stage:
                write_manifest(stage / MANIFEST_FILE, frames, source)
        except OSError as error:
            raise UserError(f"{source} cannot be written to ({error.strerror}). Give --out FILE.csv.") from None
        return source / MANIFEST_FILE
    out = out or source.with_name(f"{source.stem}-split.csv")
    out = out if out.suffix.lower() == ".csv" else out / MANIFEST_FILE
    if out.exists():
        raise UserError(f"{out} exists already. Choose another --out.")
    write_manifest(out, frames)
    return out
