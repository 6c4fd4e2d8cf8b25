import json
import shutil

import cv2
import numpy as np
import pytest

import mmpolyp
from mmpolyp.data.images import read_image
from mmpolyp.deploy.zoo import entries, find_model


@pytest.fixture(scope="module")
def model():
    return mmpolyp.load(fp32=True)


@pytest.fixture
def frames(real_data):
    return [read_image(path) for path in sorted((real_data / "polyps/val/images").iterdir())[:8]]


def test_it_is_small():
    assert find_model(None).stat().st_size <= 10_000_000


def test_predict_needs_no_model_and_gives_the_listed_score(cli, real_data, tmp_path):
    data = shutil.copytree(real_data / "polyps/val", tmp_path / "val")
    cli("predict", data / "images", "--out", tmp_path / "out")
    dice = json.loads(cli("score", tmp_path / "out", data, "--json").out)["dice"]
    assert dice == pytest.approx(next(entries()).scores["val"]["Dice"], abs=0.003)


@pytest.mark.parametrize("colour", [(0, 0, 0), (255, 255, 255), (128, 128, 128), (190, 90, 70), (0, 0, 255)])
def test_a_plain_frame_gives_an_empty_mask(model, colour):
    assert not model(np.full((300, 400, 3), colour, np.uint8)).mask.any()


def test_blurred_frames_give_empty_masks(model, frames):
    assert not any(model(cv2.GaussianBlur(rgb, (0, 0), 20)).mask.any() for rgb in frames)


def test_borders_and_panels_change_nothing(model, frames):
    for rgb in frames:
        screen = cv2.copyMakeBorder(rgb, 30, 10, 220, 40, cv2.BORDER_CONSTANT, value=0)
        screen[:, :180] = (20, 40, 90)
        assert np.array_equal(model(screen).mask, np.pad(model(rgb).mask, ((30, 10), (220, 40))))
