"""Choosing the frames of one split, with no patient on two sides."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from mmpolyp.data.frames import Frame, Listing
from mmpolyp.data.groups import join_groups, shuffled_order
from mmpolyp.errors import UserError


def holds_out(listing: Listing, split: str | None, holdout: float) -> bool:
    """Whether validation frames are taken from the training ones: only in a set that has none of its own."""
    return split in ("train", "val") and holdout > 0 and all(frame.split != "val" for frame in listing.frames)


def select_split(listing: Listing, split: str | None, holdout: float = 0) -> list[Frame]:
    """The frames of `split`. A set that names no splits serves whole as any of them."""
    if not 0 <= holdout < 1:
        raise UserError(f"The share to hold out must be at least 0 and under 1, not {holdout}.")
    if holds_out(listing, split, holdout):
        train, val = hold_out(select_split(listing, "train"), holdout)
        return train if split == "train" else val
    splits = sorted({frame.split for frame in listing.frames if frame.split})
    if split is None or not splits:
        return listing.frames
    if split not in splits:
        raise UserError(f"{listing.source} has no {split!r} split, only {', '.join(splits)}.")
    return [frame for frame in listing.frames if frame.split == split]


def hold_out(frames: Sequence[Frame], share: float) -> tuple[list[Frame], list[Frame]]:
    """Set aside `share` of the groups, rounded down. The choice depends on their names alone."""
    groups = group_frames(frames)
    names = sorted(set(groups), key=shuffled_order)
    held = set(names[: int(len(names) * share + 1e-9)])
    return (
        [frame for frame, group in zip(frames, groups, strict=True) if group not in held],
        [frame for frame, group in zip(frames, groups, strict=True) if group in held],
    )


def owners_of(frame: Frame, by_folder: bool = True) -> list[str]:
    """Its patient and video, else its lesion, else its subfolder, which often is one procedure."""
    known = [f"{role} {name}" for role, name in (("patient", frame.patient), ("video", frame.procedure)) if name]
    folder = frame.name.rpartition("/")[0] if by_folder else ""
    return known or ([f"lesion {frame.lesion}"] if frame.lesion else [f"folder {folder}"] if folder else [])


def group_frames(frames: Sequence[Frame], also: Iterable[Sequence[int]] = (), by_folder: bool = True) -> list[str]:
    """A group name for each frame. Frames that share an owner, or a list of indices in `also`, share it."""
    members = defaultdict(list)
    for index, frame in enumerate(frames):
        for owner in owners_of(frame, by_folder):
            members[owner].append(index)
    numbers = join_groups(len(frames), [*members.values(), *also])
    names = [(owners_of(frame, by_folder) or [frame.name])[0] for frame in frames]
    first_name = dict(sorted(zip(numbers, names, strict=True), reverse=True))
    return [first_name[number] for number in numbers]
