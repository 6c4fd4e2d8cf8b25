"""What every layout is read into."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mmpolyp.data.labels import LabelKind


@dataclass(frozen=True)
class Frame:
    name: str
    """Unique in its set: the image's relative path without the extension."""
    image: Path
    mask: Path | None = None
    scribble: Path | None = None
    patient: str | None = None
    lesion: str | None = None
    split: str | None = None
    polyp_free: bool = False
    """Marked as showing no polyp, so it is all background and needs no label file."""
    procedure: str | None = None
    """The video that it comes from."""
    train_on_mask: bool = False
    """Its mask says all that its scribble does, so even a scribble recipe takes the mask."""
    cells: Mapping[str, str] = field(default_factory=dict, compare=False)
    """Its manifest row, so that the user's own columns outlast a rewrite."""

    def label_file(self, kind: LabelKind) -> Path | None:
        return self.mask if kind == "mask" else self.scribble

    def kind_in(self, set_kind: LabelKind) -> LabelKind:
        """Sets of scribbles may be mixed: there a frame with no scribble gives its mask."""
        return "mask" if self.mask and (self.train_on_mask or not self.scribble) else set_kind


@dataclass
class Listing:
    """A data set's frames, before any file is opened."""

    source: Path
    frames: list[Frame] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    label_problems: dict[LabelKind, list[str]] = field(default_factory=dict)
    """Problems that matter only where that kind of label is used."""
    split_problems: list[str] = field(default_factory=list)
    """Those of `problems` that a new split would solve."""
    notices: list[str] = field(default_factory=list)
    scribble_encoding: str | None = None
    """Set where the layout fixes it."""

    def include(self, other: "Listing", frames: Iterable[Frame]) -> None:
        """Take on what is wrong with a part of the set, and its `frames`."""
        self.frames += frames
        self.problems += other.problems
        self.notices += other.notices
        for kind, problems in other.label_problems.items():
            self.label_problems.setdefault(kind, []).extend(problems)
