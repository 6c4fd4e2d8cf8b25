"""From a pairs CSV or CPC-Paired to lesions that are fit to train or score on."""

import difflib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from mmpolyp.data.checks import frame_duplicates, inspect_files
from mmpolyp.data.cpc_paired import list_cpc_paired, modality_folder
from mmpolyp.data.duplicates import NEAR_CROP, describe_duplicates
from mmpolyp.data.lesions import MODALITIES, Lesion, LesionListing, Modality, group_lesions, views_of
from mmpolyp.data.pairs_csv import KEY_COLUMN, list_pairs_csv
from mmpolyp.data.tables import has_column, identifier
from mmpolyp.errors import UserError, raise_problems


@dataclass
class LesionSet:
    lesions: list[Lesion]
    classes: list[str]
    notices: list[str]

    def describe(self) -> str:
        counts = Counter(lesion.label for lesion in self.lesions)
        return f"{len(self.lesions)} lesions: {', '.join(f'{counts[name]} {name}' for name in self.classes)}"


def is_lesion_set(source: Path) -> bool:
    if source.is_file():
        return has_column(source, KEY_COLUMN) or has_column(source, "teacher_image")
    return source.is_dir() and bool(modality_folder(source, "student"))


def list_lesions(source: Path) -> LesionListing:
    if source.is_file():
        return list_pairs_csv(source)
    if source.is_dir() and modality_folder(source, "student"):
        return list_cpc_paired(source)
    tables = sorted(source.glob("*.csv"))
    raise UserError(
        f"{source} {'holds no White_light/ folder' if source.exists() else 'does not exist'}. Give a CSV with the "
        "columns lesion, label, student_image and teacher_image, or CPC-Paired's folder"
        + (f". Did you mean {tables[0]}?" if tables else ", which https://github.com/qinwang-ai/PolypsAlign links to.")
    )


def checked_lesions(
    source: Path,
    classes: Sequence[str] | None = None,
    modalities: Sequence[Modality] = MODALITIES,
    min_groups: int = 0,
) -> LesionSet:
    """As `examine_lesions`, with its problems raised as one error."""
    data, problems = examine_lesions(source, classes, modalities, min_groups)
    raise_problems(source, problems)
    return data


def examine_lesions(
    source: Path,
    classes: Sequence[str] | None = None,
    modalities: Sequence[Modality] = MODALITIES,
    min_groups: int = 0,
) -> tuple[LesionSet, list[str]]:
    """Open every frame of `modalities`, for the set and its problems.

    Args:
        classes: The labels that may occur. By default they are those that do, sorted.
        min_groups: How many patients, else lesions, each class needs in each modality.
    """
    listing = list_lesions(source)
    lesions = listing.lesions
    known = [identifier(name) for name in classes] if classes else _classes_in(lesions)
    problems = listing.problems + [
        f"{lesion.where}: the label {lesion.label!r} is unknown. The classes are {', '.join(known)}."
        for lesion in lesions
        if lesion.label not in known
    ]
    if min_groups and len(known) == 1:
        problems.append(f"Every lesion is labelled {known[0]!r}. A classifier needs two classes or more.")
    for modality in modalities:
        if views_of(lesions, modality):
            problems += _view_problems(lesions, modality) + _small_classes(lesions, known, modality, min_groups)
        else:
            problems.append(f"No lesion has a {modality} frame.")
    notices = listing.notices + (_duplicate_notices(lesions, modalities) if min_groups else [])
    return LesionSet(lesions, known, notices), list(dict.fromkeys(problems))


def _duplicate_notices(lesions: Sequence[Lesion], modalities: Sequence[Modality]) -> list[str]:
    groups = group_lesions(lesions)
    firsts = {groups[lesion.name]: lesion for lesion in reversed(lesions)}
    sides = {
        group: f"patient {each.patient}" if each.patient else f"lesion {each.name}" for group, each in firsts.items()
    }
    views = [pair for modality in modalities for pair in views_of(lesions, modality)]
    duplicates = frame_duplicates(
        [view.image for _, view in views], [sides[groups[each.name]] for each, _ in views], NEAR_CROP
    )
    return describe_duplicates(duplicates, most=5)


def _classes_in(lesions: Sequence[Lesion]) -> list[str]:
    """The labels, without rare ones that are a slip of the keys away from a common one."""
    counts = Counter(lesion.label for lesion in lesions)
    return sorted(
        label
        for label, count in counts.items()
        if not difflib.get_close_matches(label, [each for each in counts if counts[each] >= 5 * count], cutoff=0.85)
    )


def _view_problems(lesions: Sequence[Lesion], modality: Modality) -> list[str]:
    views = views_of(lesions, modality)
    files = inspect_files(list(dict.fromkeys(view.image for _, view in views)), "image")
    problems = [facts.problem for facts in files.values() if facts.problem]
    owners: dict[object, Lesion] = {}
    for lesion, view in views:
        size = files[view.image].size
        if view.box and size and not view.box.fits(*size):
            problems.append(
                f"{view.image}: the box {list(view.box)} is outside the frame of {size[0]}x{size[1]}. "
                "Give x,y,width,height."
            )
        if (owner := owners.setdefault((view.image, view.box), lesion)) is not lesion:
            problems.append(
                f"{view.image}: stands for both lesion {owner.name} and {lesion.name}. Correct one, or give each a box."
            )
    return problems


def _small_classes(lesions: Sequence[Lesion], classes: Sequence[str], modality: Modality, needed: int) -> list[str]:
    groups = group_lesions(lesions)
    counts = Counter(
        label for label, _ in {(each.label, groups[each.name]) for each in lesions if each.views[modality]}
    )
    first_seen = {lesion.label: f" (first at {lesion.where})" for lesion in reversed(lesions)}
    unit = "patient" if lesions[0].patient else "lesion"
    return [
        f"The class {label!r}{first_seen.get(label, '')} is too small: {counts[label]} {unit}(s) with {modality} "
        f"frames, and the split needs {needed}. Correct the label if it is a slip; else add {unit}s or use fewer folds."
        for label in classes
        if counts[label] < needed
    ]
