"""Stratified parts of a set of lesions, with no patient on two sides."""

import warnings
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from sklearn.model_selection import StratifiedGroupKFold

from mmpolyp.data.groups import shuffled_order
from mmpolyp.data.lesions import Lesion, group_lesions
from mmpolyp.errors import UserError
from mmpolyp.storage import read_versioned_json, write_versioned_json

FOLDS_FORMAT_VERSION = 1


def make_folds(lesions: Sequence[Lesion], count: int, seed: int = 0) -> list[list[Lesion]]:
    """Every lesion is in exactly one fold. The folds depend on names and the seed, not on the rows' order."""
    shuffled = sorted(lesions, key=lambda lesion: shuffled_order(f"{seed}/{lesion.name}"))
    groups = list(group_lesions(shuffled).values())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The least populated class")
        splits = list(StratifiedGroupKFold(count).split(shuffled, [lesion.label for lesion in shuffled], groups))
    return [[shuffled[index] for index in fold] for _, fold in splits]


def without(lesions: Sequence[Lesion], part: Sequence[Lesion]) -> list[Lesion]:
    names = {lesion.name for lesion in part}
    return [lesion for lesion in lesions if lesion.name not in names]


def calibration_part(lesions: Sequence[Lesion], share: float, seed: int = 0) -> list[Lesion]:
    """About `share` of the lesions. None of them where that would leave a class with nothing to train on."""
    if not 0 <= share <= 0.5:
        raise UserError(f"The share held out for calibration must be from 0 to 0.5, not {share}.")
    most = min(max(Counter(lesion.label for lesion in lesions).values()), len(set(group_lesions(lesions).values())))
    if not share or most < 2:
        return []

    def taught(part: Sequence[Lesion]) -> set[tuple[str, str]]:
        return {(lesion.label, modality) for lesion in part for modality, views in lesion.views.items() if views}

    folds = make_folds(lesions, min(round(1 / share), most), seed)
    return next((fold for fold in folds if fold and taught(without(lesions, fold)) == taught(lesions)), [])


def saved_folds(path: Path, lesions: Sequence[Lesion], count: int, seed: int) -> list[list[Lesion]]:
    """The folds in `path`, which is written first if it is not there."""
    if not path.is_file():
        names = [sorted(lesion.name for lesion in fold) for fold in make_folds(lesions, count, seed)]
        write_versioned_json(path, FOLDS_FORMAT_VERSION, {"folds": names})
    names = read_versioned_json(path, FOLDS_FORMAT_VERSION).get("folds", [])
    by_name, groups = {lesion.name: lesion for lesion in lesions}, group_lesions(lesions)
    if len(names) != count or Counter(name for fold in names for name in fold) != Counter(list(by_name)):
        raise UserError(f"{path} does not hold {count} folds of these lesions. Choose another --work-dir.")
    if sum(len({groups[name] for name in fold}) for fold in names) != len(set(groups.values())):
        raise UserError(f"{path} has a patient in two folds. Choose another --work-dir.")
    return [[by_name[name] for name in fold] for fold in names]
