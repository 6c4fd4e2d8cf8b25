import cv2
import numpy as np
import pytest
from exports import files_in

from mmpolyp.data.strokes import STYLES, scribble_of


def random_mask(seed):
    """Blobs of any shape: with holes, at the border, thin, and of one pixel."""
    rng = np.random.default_rng(seed)
    size = rng.integers(20, 300, 2).tolist()
    mask = cv2.resize(rng.normal(size=(6, 6)), size, interpolation=cv2.INTER_CUBIC) > rng.uniform(-1, 1.2)
    mask[rng.integers(size[1]), rng.integers(size[0])] = True
    return mask.astype(np.uint8)


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("style", STYLES)
def test_strokes_keep_to_their_class_and_every_polyp_gets_one(style, seed):
    mask = random_mask(seed)
    labels = scribble_of(mask, style, 0.6, 3, np.random.default_rng(seed))
    assert np.array_equal(labels[labels != 255], mask[labels != 255])
    count, polyps = cv2.connectedComponents(mask)
    assert set(polyps[labels != 255]) == set(range(count))


@pytest.mark.parametrize("length", [0.2, 0.4, 0.7])
@pytest.mark.parametrize("style", STYLES)
def test_length_is_a_share_of_the_polyps_extent(style, length):
    disc = cv2.circle(np.zeros((300, 300), np.uint8), (150, 150), 100, 1, -1)
    points = np.argwhere(scribble_of(disc, style, length, 1, np.random.default_rng(0)) == 1)
    assert np.linalg.norm(points[:, None] - points, axis=2).max() / 200 == pytest.approx(length, rel=0.25)


def test_command_is_seeded_and_leaves_no_training_mask(cli, phantoms, tmp_path):
    for folder, seed in (("a", 0), ("b", 0), ("c", 1)):
        cli("scribble", phantoms.val, "--out", tmp_path / folder, "--seed", seed)
    assert files_in(tmp_path / "a") == files_in(tmp_path / "b") != files_in(tmp_path / "c")
    assert not (tmp_path / "a/masks").exists()
    assert "5 frames with scribbles" in cli("check", tmp_path / "a", "--sheet", tmp_path / "sheet.jpg").out
    assert "not empty" in cli("scribble", phantoms.val, "--out", tmp_path / "a", fails=True).err
