"""From a listing to frames that are fit to train or score on."""

from dataclasses import dataclass, field

import numpy as np

from mmpolyp.data.checks import frame_problems, inspect_files
from mmpolyp.data.encodings import infer_encoding, parse_encoding
from mmpolyp.data.frames import Frame, Listing
from mmpolyp.data.labels import BACKGROUND, POLYP, Encoding, LabelKind, read_labels
from mmpolyp.data.splits import holds_out, select_split
from mmpolyp.errors import UserError, raise_problems


@dataclass
class LabelledSet:
    frames: list[Frame]
    kind: LabelKind
    encoding: Encoding | None = None
    has_polyps: bool = False
    notices: list[str] = field(default_factory=list)


def labels_of(frame: Frame, kind: LabelKind, encoding: Encoding | None, size: tuple[int, ...]) -> np.ndarray:
    """A checked frame's labels. `size` is its height and width."""
    path = frame.label_file(kind)
    if frame.polyp_free or path is None:
        return np.full(size, BACKGROUND, np.uint8)
    return read_labels(path, kind, encoding)


def checked_set(
    listing: Listing,
    labels: str = "auto",
    split: str | None = None,
    holdout: float = 0,
    scribble_encoding: str | Encoding | None = None,
) -> LabelledSet:
    """Select a split and open its files, or raise one error with every problem. Only one kind of label is read.

    `labels="auto"` takes masks if every frame has one, and otherwise scribbles. Frames held out from
    training prefer scribbles, so that a scribble run reads no mask of its training set.
    """
    if not listing.frames:
        raise_problems(listing.source, listing.problems or ["It holds no JPEG, PNG, BMP, TIFF or WebP frame."])
    frames = select_split(listing, split, holdout)
    kind = _label_kind(labels, frames, "scribble" if holds_out(listing, split, holdout) else "mask")
    problems = listing.problems + listing.label_problems.get(kind, [])
    if frames and not any(frame.label_file(kind) or frame.polyp_free for frame in frames):
        raise_problems(listing.source, [*problems, _no_labels(frames, kind)])

    images = inspect_files([frame.image for frame in frames], "image")
    files = inspect_files([path for frame in frames if (path := frame.label_file(kind))], kind)
    result = LabelledSet(frames, kind, notices=list(listing.notices))
    if kind == "scribble" and files:
        try:
            result.encoding = _encoding(listing, scribble_encoding)
        except UserError as error:
            problems.append(str(error))
    for frame in frames:
        path = frame.label_file(kind)
        problems += frame_problems(frame, kind, result.encoding, images[frame.image], files[path] if path else None)
    raise_problems(listing.source, problems)

    stored = result.encoding or {"polyp": POLYP, "background": BACKGROUND}
    result.has_polyps = any(facts.holds(stored["polyp"]) for facts in files.values())
    result.notices += [
        f"{path} has no stroke, so no pixel of its frame is labelled."
        for path, facts in files.items()
        if not (facts.holds(stored["polyp"]) or facts.holds(stored["background"]))
    ]
    return result


def _label_kind(labels: str, frames: list[Frame], preferred: LabelKind) -> LabelKind:
    kinds: tuple[LabelKind, ...] = ("mask", "scribble")
    if labels == "auto":
        return max(kinds, key=lambda kind: (sum(bool(f.label_file(kind)) for f in frames), kind == preferred))
    for kind in kinds:
        if labels == kind:
            return kind
    raise UserError(f"`labels` must be 'scribble', 'mask' or 'auto', not {labels!r}.")


def _no_labels(frames: list[Frame], kind: LabelKind) -> str:
    message = f"No frame has a {kind}. Put them in {kind}s/, named as the frames, or in a `{kind}` column."
    if kind == "scribble" and any(frame.mask for frame in frames):
        message += " To train on its masks, use a dense recipe such as sanet_dense."
    return message


def _encoding(listing: Listing, given: str | Encoding | None) -> Encoding | None:
    """Inferred from the whole set, so that all its splits agree. None if no scribble can be read."""
    if given := given or listing.scribble_encoding:
        return parse_encoding(given)
    files = inspect_files([frame.scribble for frame in listing.frames if frame.scribble], "scribble")
    counts = [facts.value_counts for facts in files.values() if facts.value_counts is not None]
    return infer_encoding(counts) if counts else None
