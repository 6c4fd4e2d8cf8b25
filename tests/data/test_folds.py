import json
from pathlib import Path

import numpy as np
import pytest

from mmpolyp.data.folds import calibration_part, make_folds, saved_folds
from mmpolyp.data.lesions import Box, Lesion, View
from mmpolyp.errors import UserError


def lesion(name, label, patient=None, image=None):
    view = View(name, Path(image or name), Box(0, 0, 4, 4))
    return Lesion(name, label, "", patient, views={"student": [view], "teacher": []})


def names(lesions):
    return sorted(each.name for each in lesions)


@pytest.mark.parametrize("seed", range(10))
def test_folds_are_disjoint_grouped_stratified_and_free_of_row_order(seed):
    rng = np.random.default_rng(seed)
    lesions = [lesion(f"l{i}", "ab"[int(rng.random() < 0.3)], f"p{rng.integers(60)}") for i in range(150)]
    folds = make_folds(lesions, 5, seed)
    assert names(each for fold in folds for each in fold) == names(lesions)
    assert sum(len({each.patient for each in fold}) for fold in folds) == len({each.patient for each in lesions})
    assert np.ptp([sum(each.label == "b" for each in fold) for fold in folds]) <= 3
    assert list(map(names, make_folds(lesions[::-1], 5, seed))) == list(map(names, folds))


def test_lesions_of_one_frame_share_a_fold():
    lesions = [lesion(f"l{i}", "ab"[i % 2], image=f"frame{i // 3}") for i in range(30)]
    assert [len(fold) % 3 for fold in make_folds(lesions, 5)] == [0] * 5


def test_calibration_never_takes_the_last_of_a_class():
    lesions = [lesion(f"l{i}", "ab"[i == 0]) for i in range(20)]
    for seed in range(10):
        part = calibration_part(lesions, 0.5, seed)
        assert {each.label for each in part} == {"a"}


def test_saved_folds_are_reused_and_checked(tmp_path):
    lesions, path = [lesion(f"l{i}", "ab"[i % 2], f"p{i // 2}") for i in range(20)], tmp_path / "folds.json"
    first = saved_folds(path, lesions, 5, seed=0)
    assert saved_folds(path, lesions, 5, seed=1) == first
    with pytest.raises(UserError, match="5 folds of these lesions"):
        saved_folds(path, lesions[1:], 5, seed=0)
    stored = json.loads(path.read_text())
    stored["folds"][0].append(stored["folds"][1].pop())
    path.write_text(json.dumps(stored))
    with pytest.raises(UserError, match="a patient in two folds"):
        saved_folds(path, lesions, 5, seed=0)
