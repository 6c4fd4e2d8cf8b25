"""`mmpolyp scribble`: a set of masks as a scribble benchmark."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mmpolyp.data.encodings import SUNSEG
from mmpolyp.data.field_of_view import lit_area
from mmpolyp.data.frames import Frame
from mmpolyp.data.geometry import stroke_width
from mmpolyp.data.groups import shuffled_order
from mmpolyp.data.images import read_image
from mmpolyp.data.labels import read_mask, write_labels
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.manifest import MANIFEST_FILE, write_manifest
from mmpolyp.data.parallel import map_files
from mmpolyp.data.sets import checked_set
from mmpolyp.data.staging import copy_file, refuse_occupied, staged
from mmpolyp.data.strokes import DEFAULT_LENGTHS, scribble_of
from mmpolyp.errors import UserError


def scribble_set(
    source: Path, out: Path, style: str = "arc", length: float | None = None, width: int | None = None, seed: int = 0
) -> list[Frame]:
    """Training frames get scribbles and lose their masks. Validation and test frames keep theirs."""
    share = DEFAULT_LENGTHS[style] if length is None else length
    if not 0 < share <= 1 or (width is not None and not 0 < width < 100):
        raise UserError("--length is a share of a polyp's extent, over 0 and up to 1. --width is from 1 to 99 pixels.")
    refuse_occupied(out)
    frames = checked_set(list_frames(source), "mask").frames
    names_repeat = len({frame.name for frame in frames}) < len(frames)  # only between parts

    def convert(frame: Frame) -> Frame:
        name = f"{frame.split}/{frame.name}" if names_repeat else frame.name
        image, scribble, mask = f"images/{name}{frame.image.suffix}", None, None
        copy_file(frame.image, stage / image)
        if frame.mask and frame.split not in (None, "train"):
            mask = out / f"masks/{name}{frame.mask.suffix}"
            copy_file(frame.mask, stage / mask.relative_to(out))
        elif frame.mask and not frame.polyp_free:
            dense = read_mask(frame.mask)
            rng = np.random.default_rng(list(shuffled_order(f"{seed}/{frame.name}")))
            visible = lit_area(read_image(frame.image))
            labels = scribble_of(dense, style, share, width or stroke_width(dense.shape), rng, visible)
            scribble = out / f"scribbles/{name}.png"
            write_labels(stage / scribble.relative_to(out), labels, SUNSEG)
        cells = {**frame.cells, "scribble_encoding": "sunseg"}
        return replace(frame, image=out / image, scribble=scribble, mask=mask, train_on_mask=False, cells=cells)

    with staged(out) as stage:
        converted = map_files("Scribbling", convert, frames)
        write_manifest(stage / MANIFEST_FILE, converted, out)
    return converted
