"""`mmpolyp import`: annotation exports to a new data set, or into an existing one."""

import filecmp
import hashlib
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

from mmpolyp.data.annotations.drawing import Labels, draw_labels, lay_over
from mmpolyp.data.annotations.exports import Export, open_export
from mmpolyp.data.annotations.finding import Found, FrameFinder
from mmpolyp.data.annotations.roles import Roles
from mmpolyp.data.annotations.shapes import Annotation, noting_problem
from mmpolyp.data.annotations.survey import Survey, survey_exports
from mmpolyp.data.encodings import MASK, SUNSEG
from mmpolyp.data.files import frame_name, map_files
from mmpolyp.data.frames import Frame, Listing
from mmpolyp.data.images import open_image
from mmpolyp.data.labels import Encoding, describe_encoding, read_labels, read_mask, write_labels
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.manifest import MANIFEST_FILE, list_manifest, write_manifest
from mmpolyp.data.sets import LabelledSet, encoding_of
from mmpolyp.data.splits import owners_of
from mmpolyp.data.staging import HISTORY_FOLDER, copy_file, is_occupied, staged
from mmpolyp.data.tables import identifier
from mmpolyp.errors import ProblemList, UserError, raise_problems, some_of

_NOTICES = {
    "crossing": "have a polyp stroke that crosses a background stroke. The overlap is left unlabelled",
    "partial": "have a polyp stroke outside every outline, so their outlines count as strokes and not as masks",
    "added to": "had labels already. The new ones are laid over them; --replace drops the earlier ones",
    "replaced": f"had labels already, which are replaced. The earlier files are in {HISTORY_FOLDER}/",
    "unannotated": "have no annotation and are left out. To train on one as normal mucosa, tag it polyp-free",
    "boxes": "have boxes, which are passed over. Draw a line through the polyp, or a polygon around it",
}


@dataclass(frozen=True)
class ImportOptions:
    images: Path | None = None
    labels: Sequence[str] = ()
    brush: str | None = None
    """ "strokes" or "masks". By default the export shows which."""
    stroke_width: int | None = None
    replace: bool = False
    scribble_encoding: str | None = None
    """Of the scribbles that the set holds already."""


class _Outcome(NamedTuple):
    frame: Frame | None
    notes: tuple[str, ...] = ()
    problem: str | None = None


def import_annotations(sources: Sequence[Path], out: Path, options: ImportOptions) -> LabelledSet:
    """The frames that were imported. On any problem, `out` stays as it was."""
    if options.stroke_width is not None and not 0 < options.stroke_width < 100:
        raise UserError("--stroke-width is from 1 to 99 pixels.")
    with tempfile.TemporaryDirectory() as scratch:
        exports = [open_export(source, Path(scratch, f"export{index}")) for index, source in enumerate(sources)]
        try:
            return _import(exports, out, options, FrameFinder(options.images, Path(scratch), skip=out))
        except ProblemList as error:  # name a zip's files by the zip
            problems = error.problems
            for export in (export for export in exports if export.root.is_relative_to(scratch)):
                problems = [problem.replace(str(export.root), str(export.source)) for problem in problems]
            raise ProblemList("The import", problems) from None


def _import(exports: Sequence[Export], out: Path, options: ImportOptions, finder: FrameFinder) -> LabelledSet:
    is_occupied(out)
    with staged(out) as stage:
        earlier, roles = _earlier_set(out), Roles(out, options.labels)
        survey = survey_exports(exports, roles, finder)
        raise_problems("The import", survey.problems)
        finder.decode_videos()
        brushes_are_masks = options.brush == "masks" if options.brush else survey.brushes_are_masks
        encoding = encoding_of(earlier, options.scribble_encoding) or SUNSEG
        writer = _FrameWriter(stage, out, roles, encoding, brushes_are_masks, options)
        annotations = (annotation for export in exports for _, annotation in export.annotations())
        targets = _targets(survey.frames, earlier.frames, out)
        jobs = (job for job in zip(annotations, survey.frames, targets, strict=True) if job[1])
        outcomes = map_files("Importing", lambda job: writer.write(*job), jobs, sum(map(bool, survey.frames)))
        raise_problems("The import", [outcome.problem for outcome in outcomes if outcome.problem])

        imported = [outcome.frame for outcome in outcomes if outcome.frame]
        notices = _notices(survey, outcomes)
        if survey.brush_is_stroke and not options.brush:
            notices.append(
                f"Brush shapes are read as {'masks' if brushes_are_masks else 'strokes'}. --brush sets that."
            )
        if not imported:
            raise UserError(
                "\n".join(["There is nothing to import: no frame has a stroke, a polygon or a tag.", *notices])
            )
        write_manifest(stage / MANIFEST_FILE, _joined(earlier.frames, imported), out)
        roles.save(stage)
    return LabelledSet(imported, "scribble", encoding, notices=notices)


def _earlier_set(out: Path) -> Listing:
    if not is_occupied(out):
        return Listing(out)
    try:
        listing = list_frames(out)
    except UserError:
        if (out / MANIFEST_FILE).exists():
            raise
        listing = Listing(out)
    if not any(frame.scribble or frame.mask or frame.polyp_free for frame in listing.frames):
        raise UserError(f"{out} is neither empty nor a set of labelled frames. Choose another --out.")
    raise_problems(out, listing.problems)
    return listing


def _targets(found_frames: Sequence[Found | None], earlier: Sequence[Frame], out: Path) -> Iterator[Frame | None]:
    """The set's own frame where it has that file. Else a new one, with what the file's manifest knows of it."""
    namesakes = defaultdict(list)
    for frame in earlier:
        namesakes[frame.image.stem].append(frame)
    taken = {identifier(_name_in(out, frame)) for frame in earlier}
    rows_of = cache(_rows_above)
    for found in found_frames:
        if found is None:
            yield None
            continue
        name = found.name
        if identifier(name) in taken:
            name = f"{name}-{hashlib.sha256(found.path.read_bytes()).hexdigest()[:8]}"
        known = [frame for each in (found.name, name) for frame in namesakes.get(each.rpartition("/")[2], ())]
        same = next(
            (each for each in known if each.image.is_file() and filecmp.cmp(each.image, found.path, False)), None
        )
        while not same and identifier(name) in taken:
            name += "_"
        taken.add(identifier(name))
        cells = {"video": found.video, "frame": str(found.video_frame)} if found.video else {}
        source = rows_of(found.path.parent).get(os.path.abspath(found.path))  # noqa: PTH100 (links stay as they are)
        source = source or Frame(name, found.path, procedure=found.video and identifier(found.video), cells=cells)
        image = out / "images" / f"{name}{found.path.suffix}"
        yield same or replace(source, name=name, image=image, scribble=None, mask=None, polyp_free=False)


def _rows_above(folder: Path) -> dict[str, Frame]:
    manifest = next(
        (each / MANIFEST_FILE for each in (folder, *folder.absolute().parents[:4]) if (each / MANIFEST_FILE).is_file()),
        None,
    )
    return _rows_in(manifest) if manifest else {}


def _rows_in(manifest: Path) -> dict[str, Frame]:
    return {os.path.abspath(frame.image): frame for frame in list_manifest(manifest).frames}  # noqa: PTH100


def _name_in(out: Path, frame: Frame) -> str:
    images = out / "images"
    return frame_name(frame.image.relative_to(images)) if frame.image.is_relative_to(images) else frame.name


@dataclass
class _FrameWriter:
    stage: Path
    out: Path
    roles: Roles
    encoding: Encoding
    brushes_are_masks: bool
    options: ImportOptions

    def write(self, annotation: Annotation, found: Found, frame: Frame) -> _Outcome:
        with noting_problem(annotation):
            size = open_image(found.path, preview=1).info["full_size"]
            if annotation.size not in (None, size):
                raise UserError(
                    "was drawn on a frame of {}x{}, and {} is {}x{}. ".format(*annotation.size, found.path, *size)
                    + "Give the files that were annotated as --images."
                )
            new = draw_labels(annotation, size, self.roles, self.brushes_are_masks, self.options.stroke_width)
            earlier = self._earlier_labels(frame)
            labels = lay_over(new, Labels() if self.options.replace else earlier)
        if annotation.problem:
            return _Outcome(None, problem=annotation.problem)
        if new.is_empty():
            return _Outcome(None, problem=f"{annotation.where}: its shapes label no pixel of the frame. Redraw them.")
        notes = {
            "crossing": labels.strokes_cross,
            "partial": labels.outline_is_partial,
            "replaced" if self.options.replace else "added to": not earlier.is_empty(),
        }
        return _Outcome(self._save(found, frame, labels), tuple(note for note, applies in notes.items() if applies))

    def _earlier_labels(self, frame: Frame) -> Labels:
        return Labels(
            read_labels(frame.scribble, "scribble", self.encoding) if frame.scribble else None,
            read_mask(frame.mask) > 0 if frame.mask else None,
            frame.polyp_free,
        )

    def _save(self, found: Found, frame: Frame, labels: Labels) -> Frame:
        if not frame.image.exists():
            copy_file(found.path, self.stage / frame.image.relative_to(self.out))
        name, scribble, mask = _name_in(self.out, frame), None, None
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


def _joined(earlier: Sequence[Frame], imported: Sequence[Frame]) -> list[Frame]:
    """In a set that is split, a new frame goes where its patient or video is, and otherwise to training."""
    frames = {frame.image: frame for frame in earlier}
    split_of = {owner: frame.split for frame in earlier for owner in owners_of(frame)}
    is_split = any(frame.split for frame in earlier) or (not earlier and all(frame.split for frame in imported))
    for frame in imported:
        if frame.image not in frames:
            splits = [*map(split_of.get, owners_of(frame)), frame.split, "train"]
            frame = replace(frame, split=next(filter(None, splits)) if is_split else None)
        frames[frame.image] = frame
    return list(frames.values())


def _notices(survey: Survey, outcomes: Sequence[_Outcome]) -> list[str]:
    names = defaultdict(list, unannotated=survey.unannotated, boxes=survey.with_boxes)
    for outcome in outcomes:
        for note in outcome.notes:
            names[note].append(outcome.frame and outcome.frame.name)
    return [f"{len(names[key])} frame(s) {text}: {some_of(names[key])}" for key, text in _NOTICES.items() if names[key]]
