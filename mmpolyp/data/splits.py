"""Choosing the frames of one split, with no patient on two sides."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from mmpolyp.data.frames import Frame, Listing
from mmpolyp.data.groups import shuffled_order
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
    groups = sorted({_group(frame) for frame in frames}, key=shuffled_order)
    held = set(groups[: int(len(groups) * share + 1e-9)])
    return (
        [frame for frame in frames if _group(frame) not in held],
        [frame for frame in frames if _group(frame) in held],
    )


def _group(frame: Frame) -> str:
    """The patient, else the lesion, else the subfolder, which often is one procedure, else the frame."""
    folder = PurePosixPath(frame.name).parent
    return frame.patient or frame.lesion or (str(folder) if folder.name else frame.name)
