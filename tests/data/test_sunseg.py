import json
from collections import Counter

import pytest

from mmpolyp.data.sunseg import OFFICIAL_SPLITS, list_sunseg


def touch(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()


@pytest.fixture(scope="module")
def listed_tree(real_data, tmp_path_factory):
    root, names = tmp_path_factory.mktemp("SUN-SEG"), {}
    for split, stem in (("train", "train"), ("val", "valid"), ("test", "test")):
        cases = json.loads((real_data / f"sunseg-split/{stem}_frames.json").read_text())
        names[split] = {name for frames, _ in cases.values() for name in frames}
        for name in names[split]:
            touch(root / name)
    return root, names


@pytest.mark.parametrize("with_lists", [False, True])
def test_case_numbers_and_lists_both_give_the_papers_split(listed_tree, real_data, with_lists):
    root, names = listed_tree
    listing = list_sunseg(root, frame_lists=real_data / "sunseg-split" if with_lists else None)
    assert Counter(frame.split for frame in listing.frames) == {"train": 6677, "val": 1240, "test": 1993}
    assert all(frame.image.relative_to(root).as_posix() in names[frame.split] for frame in listing.frames)
    assert not listing.problems


def test_whole_clips_are_thinned_for_the_papers_split_only(tmp_path):
    for folder, clip in zip(OFFICIAL_SPLITS, ("case1_1", "case1_2", "case6", "case1_3", "case4"), strict=True):
        for number in range(1, 11):
            touch(tmp_path / folder / "Frame" / clip / f"image{number:04}.jpg")
    paper = list_sunseg(tmp_path).frames
    assert Counter((f.patient, f.split) for f in paper) == {
        ("case1", "train"): 6,
        ("case6", "val"): 2,
        ("case4", "test"): 2,
    }
    official = list_sunseg(tmp_path, official=True).frames
    assert Counter(frame.split for frame in official) == dict.fromkeys(OFFICIAL_SPLITS.values(), 10)
