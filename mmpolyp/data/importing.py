"""`mmpolyp import`: annotation exports to a new data set, or into an existing one."""

import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mmpolyp.data.annotations.exports import Export, open_export
from mmpolyp.data.annotations.finding import FrameFinder
from mmpolyp.data.annotations.placing import joined, target_frames
from mmpolyp.data.annotations.roles import Roles
from mmpolyp.data.annotations.survey import Survey, survey_exports
from mmpolyp.data.annotations.writing import FrameWriter, Outcome
from mmpolyp.data.encodings import SUNSEG
from mmpolyp.data.files import natural_order
from mmpolyp.data.frames import Listing
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.manifest import MANIFEST_FILE, write_manifest
from mmpolyp.data.parallel import map_files
from mmpolyp.data.sets import LabelledSet, encoding_of
from mmpolyp.data.staging import HISTORY_FOLDER, is_occupied, staged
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
    with staged(out) as stage:
        earlier, roles = _earlier_set(out), Roles(out, options.labels)
        survey = survey_exports(exports, roles, finder)
        raise_problems("The import", survey.problems)
        finder.decode_videos()
        brushes_are_masks = options.brush == "masks" if options.brush else survey.brushes_are_masks
        encoding = encoding_of(earlier, options.scribble_encoding) or SUNSEG
        writer = FrameWriter(stage, out, roles, encoding, brushes_are_masks, options.stroke_width, options.replace)
        annotations = (annotation for export in exports for _, annotation in export.annotations())
        targets = target_frames(survey.frames, earlier.frames, out)
        triples = zip(annotations, survey.frames, targets, strict=True)
        jobs = ((annotation, found, target) for annotation, found, target in triples if found and target)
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
        imported.sort(key=lambda frame: natural_order(frame.name))  # training must not depend on a tool's order
        write_manifest(stage / MANIFEST_FILE, joined(earlier.frames, imported), out)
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


def _notices(survey: Survey, outcomes: Sequence[Outcome]) -> list[str]:
    names = defaultdict(list, unannotated=survey.unannotated, boxes=survey.with_boxes)
    for outcome in outcomes:
        if outcome.frame:
            for note in outcome.notes:
                names[note].append(outcome.frame.name)
    return [f"{len(names[key])} frame(s) {text}: {some_of(names[key])}" for key, text in _NOTICES.items() if names[key]]
