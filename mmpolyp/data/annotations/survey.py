"""A first pass over exports: which frames they annotate, and all that stands in the way of importing them."""

import os
import shlex
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from mmpolyp.data.annotations import label_studio, labelme
from mmpolyp.data.annotations.drawing import is_thin
from mmpolyp.data.annotations.exports import Export
from mmpolyp.data.annotations.finding import Found, FrameFinder
from mmpolyp.data.annotations.roles import ROLES, Roles
from mmpolyp.data.annotations.shapes import Annotation, noting_problem
from mmpolyp.data.files import list_files
from mmpolyp.errors import some_of

_BRUSHES_SAMPLED = 50


@dataclass
class Survey:
    frames: list[Found | None] = field(default_factory=list)
    """One for each annotation, in the exports' order. None where nothing is to be imported."""
    unannotated: list[str] = field(default_factory=list)
    with_boxes: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    tools: set[str] = field(default_factory=set)
    brush_is_stroke: list[bool] = field(default_factory=list)
    """For the first polyp brushes, whether each is thin."""
    brushes_background: bool = False

    @property
    def brushes_are_masks(self) -> bool:
        """Decided for the export as a whole: no one paints background to make a mask, and a mask is not thin."""
        is_mostly_thin = 2 * sum(self.brush_is_stroke) >= len(self.brush_is_stroke)
        return not (label_studio.TOOL in self.tools or self.brushes_background or is_mostly_thin)


def survey_exports(exports: Sequence[Export], roles: Roles, finder: FrameFinder) -> Survey:
    survey, names = Survey(), Counter[str]()
    first_place: dict[Path, str] = {}
    faults = defaultdict(list)
    empty_files = set()
    for export in exports:
        for file, annotation in export.annotations():
            names.update({*annotation.tags, *(shape.label for shape in annotation.shapes)})
            found = None
            if not annotation.problem and _is_worth_importing(annotation, roles, survey):
                with noting_problem(annotation):
                    _note_brushes(annotation, roles, survey)
                    found = finder.find(annotation, file, export)
            elif not annotation.problem:
                survey.unannotated.append(annotation.image)
                empty_files.add(file.with_suffix(""))
            if annotation.problem:
                faults[annotation.problem.removeprefix(f"{annotation.where}: ")].append(annotation.where)
            elif found and (first := first_place.setdefault(found.path, annotation.where)) is not annotation.where:
                survey.problems.append(
                    f"{found.path}: is annotated twice, in {first} and in {annotation.where}. Keep one."
                )
            survey.frames.append(found)
    for export in exports:  # LabelMe writes no file for a frame that was skipped
        if labelme.TOOL in survey.tools and export.source.is_dir():
            paths = (Path(os.path.normpath(path)) for path in list_files(export.root))
            survey.unannotated += [
                p.name for p in paths if p not in first_place and p.with_suffix("") not in empty_files
            ]
    survey.problems += [
        fault if fault.startswith(places[0]) else f"{some_of(places)}: {fault}" for fault, places in faults.items()
    ]
    survey.problems += _unmapped(names, roles)
    return survey


def _is_worth_importing(annotation: Annotation, roles: Roles, survey: Survey) -> bool:
    used = [shape for shape in annotation.shapes if roles.of(shape.label) != "ignore"]
    drawn = [shape for shape in used if shape.kind != "box" or roles.of(shape.label) == "polyp-free"]
    if len(drawn) < len(used):
        survey.with_boxes.append(annotation.image)
    if is_worth := bool(drawn) or any(roles.of(tag) == "polyp-free" for tag in annotation.tags):
        survey.tools.add(annotation.tool)
    return is_worth


def _note_brushes(annotation: Annotation, roles: Roles, survey: Survey) -> None:
    for shape in annotation.shapes:
        survey.brushes_background |= shape.kind == "brush" and roles.of(shape.label) == "background"
        if shape.patch and roles.of(shape.label) == "polyp" and len(survey.brush_is_stroke) < _BRUSHES_SAMPLED:
            survey.brush_is_stroke.append(is_thin(shape.patch()))


def _unmapped(names: Counter[str], roles: Roles) -> list[str]:
    if not (unknown := [name for name in names if roles.of(name) is None]):
        return []
    found = ", ".join(f"{name!r} ({count} frames)" for name, count in names.most_common())
    example = shlex.join(f"{name}=ROLE" for name in unknown)
    return [
        f"The labels found are {found}. Say what {', '.join(map(repr, unknown))} means: add --labels {example}, "
        f"where ROLE is one of {', '.join(ROLES)}."
    ]
