import json
import shutil
from collections import Counter

import cv2
import numpy as np
import pytest
from exports import files_in
from scipy.sparse.csgraph import connected_components
from support import save

from mmpolyp.data.groups import join_groups
from mmpolyp.data.images import read_image
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.phantoms import write_phantoms


@pytest.fixture(scope="module")
def fifty(tmp_path_factory):
    """Ten patients with five frames each. Frame 49 is frame 0, resized, darkened and compressed."""
    root = tmp_path_factory.mktemp("fifty")
    write_phantoms(root, 50, seed=0, size=96, labels=("scribbles",))
    altered = cv2.resize(read_image(root / "images/phantom_000.png"), (80, 80)) * 0.8
    save(root / "images/phantom_049.png", read_image(save(root / "copy.jpg", altered.astype(np.uint8), quality=60)))
    (root / "frames.csv").write_text(
        "image,patient\n" + "".join(f"images/phantom_{i:03}.png,P{i // 5}\n" for i in range(50))
    )
    return root


@pytest.mark.parametrize("seed", range(8))
def test_no_patient_and_no_duplicate_is_in_two_parts(cli, fifty, tmp_path, seed):
    cli("split", fifty / "frames.csv", "--val", 0.2, "--test", 0.2, "--seed", seed, "--out", tmp_path / "split.csv")
    frames = list_frames(tmp_path / "split.csv").frames
    assert len({(frame.patient, frame.split) for frame in frames}) == 10
    assert frames[0].split == frames[49].split
    assert Counter(frame.split for frame in frames) == {"train": 30, "val": 10, "test": 10}


def test_planted_duplicates_are_reported_and_an_existing_split_is_kept(cli, fifty, tmp_path):
    for part, numbers in (("train", range(20)), ("test", (7, 30, 49))):
        (tmp_path / part / "images").mkdir(parents=True)
        for number in numbers:
            shutil.copy(fifty / f"images/phantom_{number:03}.png", tmp_path / part / "images")
    before = files_in(tmp_path)
    found = json.loads(cli("split", tmp_path, "--json").out)["duplicates"]
    assert [(each["image"][-7:-4], each["twin"][-7:-4], each["is_exact"]) for each in found] == [
        ("007", "007", True),
        ("049", "000", False),
    ]
    assert files_in(tmp_path) == before


def test_too_few_groups_is_an_error(cli, fifty, tmp_path):
    (tmp_path / "two.csv").write_text(
        f"image,video\n{fifty}/images/phantom_001.png,a\n{fifty}/images/phantom_002.png,b\n"
    )
    assert "too few" in cli("split", tmp_path / "two.csv", fails=True).err
    cli("split", tmp_path / "two.csv", "--test", 0)
    assert {frame.split for frame in list_frames(tmp_path / "two-split.csv").frames} == {"train", "val"}


@pytest.mark.parametrize("seed", range(10))
def test_joined_groups_are_the_connected_components(seed):
    links = np.random.default_rng(seed).integers(40, size=(25, 2))
    graph = np.zeros((40, 40))
    graph[tuple(links.T)] = 1
    ours, theirs = np.array(join_groups(40, links.tolist())), connected_components(graph, directed=False)[1]
    assert np.array_equal(ours[:, None] == ours, theirs[:, None] == theirs)
