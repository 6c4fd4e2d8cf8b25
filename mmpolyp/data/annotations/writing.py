"""One annotation to its frame's files, over whatever labels the set had for it."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from mmpolyp.data.annotations.drawing import Labels, draw_labels, lay_over
from mmpolyp.data.annotations.finding import Found
from mmpolyp.data.annotations.placing import name_in
from mmpolyp.data.annotations.roles import Roles
from mmpolyp.data.annotations.shapes import Annotation, noting_problem
from mmpolyp.data.encodings import MASK, SUNSEG
from mmpolyp.data.frames import Frame
from mmpolyp.data.images import open_image
from mmpolyp.data.labels import Encoding, describe_encoding, read_labels, read_mask, write_labels
from mmpolyp.data.staging import copy_file
from mmpolyp.errors import UserError


class Outcome(NamedTuple):
    frame: Frame | None
    notes: tuple[str, ...] = ()
    problem: str | None = None


@dataclass
class FrameWriter:
    stage: Path
    out: Path
    roles: Roles
    encoding: Encoding
    brushes_are_masks: bool
    stroke_width: int | None
    replaces: bool

    def write(self, annotation: Annotation, found: Found, frame: Frame) -> Outcome:
        with noting_problem(annotation):
            size = open_image(found.path, preview=1).info["full_size"]
            if annotation.size not in (None, size):
                raise UserError(
                    "was drawn on a frame of {}x{}, and {} is {}x{}. ".format(*annotation.size, found.path, *size)
                    + "Give the files that were annotated as --images."
                )
            new = draw_labels(annotation, size, self.roles, self.brushes_are_masks, self.stroke_width)
            earlier = self._earlier_labels(frame)
            labels = lay_over(new, Labels() if self.replaces else earlier)
        if annotation.problem:
            return Outcome(None, problem=annotation.problem)
        if new.is_empty():
            return Outcome(None, problem=f"{annotation.where}: its shapes label no pixel of the frame. Redraw them.")
        notes = {
            "crossing": labels.strokes_cross,
            "partial": labels.outline_is_partial,
            "replaced" if self.replaces else "added to": not earlier.is_empty(),
        }
        return Outcome(self._save(found, frame, labels), tuple(note for note, applies in notes.items() if applies))

    def _earlier_labels(self, frame: Frame) -> Labels:
        return Labels(
            read_labels(frame.scribble, "scribble", self.encoding) if frame.scribble else None,
            read_mask(frame.mask) > 0 if frame.mask else None,
            frame.polyp_free,
        )

    def _save(self, found: Found, frame: Frame, labels: Labels) -> Frame:
        if not frame.image.exists():
            copy_file(found.path, self.stage / frame.image.relative_to(self.out))
        name, scribble, mask = name_in(self.out, frame), None, None
        if labels.strokes is not None:
            scribble = self.out / f"scribbles/{name}.png"
            write_labels(self.stage / f"scribbles/{name}.png", labels.strokes, self.encoding)
        if labels.mask is not None:
            mask = self.out / f"masks/{name}.png"
            write_labels(self.stage / f"masks/{name}.png", labels.mask.astype("uint8"), MASK)
        encoding = "sunseg" if self.encoding == SUNSEG else describe_encoding(self.encoding)
        return replace(
            frame,
            scribble=scribble,
            mask=mask,
            polyp_free=labels.polyp_free,
            train_on_mask=bool(mask and scribble),
            cells={**frame.cells, "scribble_encoding": encoding},
        )
