import json
import shutil

import pytest
import torch
from exports import labels_in

import mmpolyp
from mmpolyp.data.layouts import list_frames
from mmpolyp.deploy.suggestions import uncertainty

THREADS = torch.get_num_threads()


@pytest.fixture
def review(cli, trained, phantoms, tmp_path):
    shutil.copytree(phantoms.val / "images", tmp_path / "pool")
    shutil.copy(phantoms.train / "images/phantom_000.png", tmp_path / "pool/labelled.png")
    where = ["--data", phantoms.train, "--out", tmp_path / "review", "--ranking", "uncertainty"]
    assert "3 of 5 frames" in cli("suggest", tmp_path / "pool", "--model", trained, *where, "--count", 3).out
    return tmp_path / "review"


def test_ranking_leaves_the_caller_its_threads(review):
    assert torch.get_num_threads() == THREADS


def test_least_certain_frames_come_first(review, trained, phantoms):
    segmenter = mmpolyp.load(trained)
    ranked = sorted((phantoms.val / "images").iterdir(), key=lambda path: -uncertainty(segmenter(path)))
    assert [frame.name for frame in list_frames(review).frames] == [path.stem for path in ranked[:3]]


@pytest.mark.parametrize("export", ["images", "cvat.xml", "label-studio.json"])
def test_outlines_come_back_only_once_accepted(cli, review, trained, tmp_path, export):
    if export == "label-studio.json":
        tasks = json.loads((review / export).read_text())
        (review / export).write_text(json.dumps([{**task, "annotations": task["predictions"]} for task in tasks]))
    command = ["import", review / export, "--out", tmp_path / "set"]
    assert "nothing to import" in cli(*command, fails=True).err
    cli(*command, "--labels", "suggested=polyp")
    segmenter, labels = mmpolyp.load(trained), labels_in(tmp_path / "set")
    assert labels
    assert all((each == segmenter(review / f"images/{name}.png").mask).mean() > 0.97 for name, each in labels.items())


def test_default_order_is_seeded(cli, trained, phantoms, tmp_path):
    for out in ("a", "b"):
        cli("suggest", phantoms.train / "images", "--model", trained, "--out", tmp_path / out, "--count", 4)
    first, second = ([frame.name for frame in list_frames(tmp_path / out).frames] for out in ("a", "b"))
    assert first == second != sorted(first) and len(first) == 4
