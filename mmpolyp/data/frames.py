"""What every layout is read into."""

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

    def label_file(self, kind: LabelKind) -> Path | None:
        return self.mask if kind == "mask" else self.scribble


@dataclass
class Listing:
    """A data set's frames, before any file is opened."""

    source: Path
    frames: list[Frame] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    label_problems: dict[LabelKind, list[str]] = field(default_factory=dict)
    """Problems that matter only where that kind of label is used."""
    notices: list[str] = field(default_factory=list)
    scribble_encoding: str | None = None
    """Set where the layout fixes it."""
