"""From a listing to frames that are fit to train or score on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from mmpolyp.data.checks import frame_problems, inspect, inspect_files, marks_polyp
from mmpolyp.data.encodings import infer_encoding, parse_encoding
from mmpolyp.data.frames import Frame, Listing
from mmpolyp.data.labels import BACKGROUND, POLYP, Encoding, LabelKind, read_labels
from mmpolyp.data.splits import holds_out, select_split
from mmpolyp.errors import UserError, raise_problems, some_of

KINDS: tuple[LabelKind, ...] = ("scribble", "mask")


@dataclass
class LabelledSet:
    frames: list[Frame]
    kind: LabelKind
    """"scribble" allows masks and polyp-free frames among them."""
    encoding: Encoding | None = None
    has_polyps: bool = False
    notices: list[str] = field(default_factory=list)

    @property
    def is_mixed(self) -> bool:
        return self.kind == "scribble" and any(f.polyp_free or f.kind_in(self.kind) == "mask" for f in self.frames)

    def describe(self) -> str:
        counts = Counter("polyp-free" if frame.polyp_free else frame.kind_in(self.kind) for frame in self.frames)
        parts = [f"{counts[kind]} frames with {kind}s" for kind in KINDS if counts[kind]]
        return ", ".join(parts + [f"{counts['polyp-free']} polyp-free frames"] * ("polyp-free" in counts))


def labels_of(frame: Frame, kind: LabelKind, encoding: Encoding | None, size: tuple[int, ...]) -> np.ndarray:
    """A checked frame's labels in a set of `kind`. `size` is its height and width."""
    path = frame.label_file(frame.kind_in(kind))
    if frame.polyp_free or path is None:
        return np.full(size, BACKGROUND, np.uint8)
    return read_labels(path, frame.kind_in(kind), encoding)


def checked_set(
    listing: Listing,
    labels: str = "auto",
    split: str | None = None,
    holdout: float = 0,
    scribble_encoding: str | Encoding | None = None,
) -> LabelledSet:
    """Select a split and open its files, or raise one error with every problem. One label file a frame is read.

    `labels="auto"` takes masks if every labelled frame has one, and otherwise scribbles. Frames held out from
    training prefer scribbles, so that a scribble run reads no mask of its training set.
    """
    frames = select_split(listing, split, holdout)
    kind = _label_kind(labels, frames, prefer_scribbles=holds_out(listing, split, holdout))
    data, problems = examine_set(listing, frames, kind, scribble_encoding)
    if labels == "scribble" and frames and not any(frame.scribble for frame in listing.frames):
        problems = [*listing.problems, _no_labels(frames, kind)]
    raise_problems(listing.source, problems)
    return data


def examine_set(
    listing: Listing, frames: list[Frame], kind: LabelKind, scribble_encoding: str | Encoding | None = None
) -> tuple[LabelledSet, list[str]]:
    """Some of a listing's frames as a set, and its problems."""
    data = LabelledSet(frames, kind, notices=list(listing.notices))
    if not listing.frames:
        return data, listing.problems or ["It holds no JPEG, PNG, BMP, TIFF or WebP frame."]
    used = [frame.kind_in(kind) for frame in frames]
    problems = listing.problems + [each for own in KINDS if own in used for each in listing.label_problems.get(own, [])]
    paths = [frame.label_file(own) for frame, own in zip(frames, used, strict=True)]
    if frames and not any(paths) and not any(frame.polyp_free for frame in frames):
        return data, [*problems, _no_labels(frames, kind)]

    files = {
        content: inspect_files(
            [path for path, own in zip(paths, used, strict=True) if path and own == content], content
        )
        for content in KINDS
    }
    if files["scribble"]:
        try:
            data.encoding = encoding_of(listing, scribble_encoding)
        except UserError as error:
            problems.append(str(error))
    images = inspect_files([frame.image for frame in frames], "image")
    for frame, own, path in zip(frames, used, paths, strict=True):
        label = files[own][path] if path else None
        problems += frame_problems(frame, own, data.encoding, images[frame.image], label)
        data.has_polyps |= bool(label and marks_polyp(label, own, data.encoding))
    if data.encoding:
        nothing = {data.encoding["unlabelled"]}
        if blank := [
            path for path, facts in files["scribble"].items() if facts.values and facts.values.present == nothing
        ]:
            data.notices.append(f"{len(blank)} scribble(s) have no stroke, so they teach nothing: {some_of(blank)}")
    return data, problems


def polyp_free_notice(frames: Sequence[Frame]) -> list[str]:
    """For training frames that are checked already."""

    def is_polyp_free(frame: Frame) -> bool:
        mask = frame.mask if frame.kind_in("scribble") == "mask" else None
        return frame.polyp_free or bool(mask and not inspect(mask, "mask").holds(POLYP))

    if any(map(is_polyp_free, frames)):
        return []
    return [
        "No training frame is marked polyp-free. A model that has never seen one tends to outline something in "
        "every frame: add some, and measure its false-positive rate before using it on video."
    ]


def _label_kind(labels: str, frames: list[Frame], prefer_scribbles: bool) -> LabelKind:
    if labels == "auto":
        return "scribble" if any(f.scribble and (prefer_scribbles or not f.mask) for f in frames) else "mask"
    for kind in KINDS:
        if labels == kind:
            return kind
    raise UserError(f"`labels` must be 'scribble', 'mask' or 'auto', not {labels!r}.")


def _no_labels(frames: list[Frame], kind: LabelKind) -> str:
    message = f"No frame has a {kind}. Put them in {kind}s/, named as the frames, or in a `{kind}` column."
    if not any(frame.mask or frame.scribble for frame in frames):
        return "No frame has a scribble or a mask. Put them in scribbles/ or masks/, or use `mmpolyp import`."
    if kind == "scribble":
        message += " To train on its masks, use a dense recipe such as sanet_dense."
    return message


def encoding_of(listing: Listing, given: str | Encoding | None = None) -> Encoding | None:
    """Inferred from the whole set, so that all its splits agree. None if no scribble can be read."""
    if given := given or listing.scribble_encoding:
        return parse_encoding(given)
    files = inspect_files([frame.scribble for frame in listing.frames if frame.scribble], "scribble")
    values = [facts.values for facts in files.values() if facts.values]
    return infer_encoding(values) if values else None
