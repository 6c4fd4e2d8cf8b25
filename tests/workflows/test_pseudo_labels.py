import shutil

import numpy as np
import pytest
from mmengine.registry import MODELS
from PIL import Image
from support import QUICK, steps

import mmpolyp
from mmpolyp.data.encodings import SUNSEG
from mmpolyp.data.images import read_image
from mmpolyp.data.labels import read_labels, read_mask
from mmpolyp.data.prompts import polyp_strokes, spread_points, stretch_to_usual
from mmpolyp.engine.recipes import load_recipe
from mmpolyp.errors import UserError
from mmpolyp.seg import SamLabeller
from mmpolyp.workflows import pseudo_labels


@MODELS.register_module()
class AllIsPolyp:
    calls = 0

    def __call__(self, rgb, strokes):
        AllIsPolyp.calls += 1
        return np.ones(strokes.shape, bool)


def test_labels_are_marked_yield_to_strokes_and_follow_their_inputs(cli, phantoms, tmp_path):
    data = shutil.copytree(phantoms.train, tmp_path / "data")
    where = ["--data", data, "--holdout", 0, "--work-dir", tmp_path / "run", "--resume"]
    command = ["train", "demo", *where, "--cfg-options", *QUICK, "pseudo_labeller.type=AllIsPolyp"]
    cli(*command, *steps(1))
    path = tmp_path / "run/pseudo_labels/phantom_000.png"
    assert np.array_equal(read_mask(path), read_labels(data / "scribbles" / path.name, "scribble", SUNSEG) != 0)
    assert Image.open(path).info["Description"].startswith("Model-labelled")
    shutil.copyfile(data / "scribbles/phantom_001.png", data / "scribbles" / path.name)
    cli(*command, *steps(2))
    assert AllIsPolyp.calls == 9 + 1


def test_points_span_the_stroke_and_the_fitting_candidate_wins():
    labels = np.full((60, 80), 255, np.uint8)
    labels[30, 20:41] = 1
    (stroke,) = polyp_strokes(labels)
    assert sorted(spread_points(stroke.points, 3).tolist()) == [[20, 30], [30, 30], [40, 30]]
    candidates = np.zeros((4, 60, 80), bool)
    candidates[0, 25:35, 15:30] = candidates[1, 22:38, 15:45] = candidates[2] = True
    assert stroke.fit(candidates, reach=0.7).argsort().tolist() == [3, 2, 0, 1]


def stroke_in_a_disc(length):
    labels = np.full((140, 140), 255, np.uint8)
    labels[70, 70 - length // 2 : 71 + length // 2] = 1
    return labels, np.hypot(*(np.indices(labels.shape) - 70)) <= 50


@pytest.mark.parametrize(
    ("lengths", "stretch"), [([], 1), ([56], 1), ([96], 1), ([28], 2), ([14], 4), ([4, 56, 60], 1), ([28, 28, 90], 2)]
)
def test_only_a_set_of_short_strokes_is_stretched(lengths, stretch):
    assert stretch_to_usual(map(stroke_in_a_disc, lengths)) == stretch


def test_a_stretched_stroke_gets_the_box_and_the_reach_of_a_longer_one(monkeypatch):
    pytest.importorskip("transformers")
    labeller, boxes = SamLabeller(), []
    distance = np.hypot(*(np.indices((140, 140)) - 70))

    def candidates(embeddings, prompts, shape):  # the whole polyp, which SAM trusts a little more, and two parts of it
        boxes.append(prompts[2, :2, :2])
        return np.stack([distance <= 50, distance <= 30, distance <= 5] * 5), np.array([0.8, 0.6, 0.1] * 5)

    monkeypatch.setattr(labeller, "_embed", lambda rgb: [])
    monkeypatch.setattr(labeller, "_candidates", candidates)
    areas = []
    for length, labeller.stretch in ((56, 1), (28, 1), (28, 2)):
        areas.append(labeller(None, stroke_in_a_disc(length)[0]).sum())
    assert areas[0] == areas[2] > 2 * areas[1]
    assert boxes[2][:, 0] == pytest.approx(boxes[0][:, 0], abs=1)


@MODELS.register_module()
class StretchedIsPolyp:
    stretch = 1.0

    def __call__(self, rgb, strokes, guide):
        return np.full(strokes.shape, self.stretch > 1)


def test_labels_are_made_again_when_the_stretch_changes(cli, trained, phantoms, tmp_path, monkeypatch):
    where = ["--data", phantoms.train, "--holdout", 0, "--work-dir", tmp_path, "--resume"]
    options = [*QUICK, "pseudo_labeller.type=StretchedIsPolyp", f"guide={trained}"]
    for stretch in (1, 2):
        monkeypatch.setattr(pseudo_labels, "stretch_to_usual", lambda pairs, by=stretch: by if list(pairs) else 0)
        cli("train", "demo", *where, "--cfg-options", *options, *steps(stretch))
        assert (read_mask(tmp_path / "pseudo_labels/phantom_000.png").mean() > 0.5) == (stretch > 1)


def test_sam_outlines_a_real_polyp(real_data, tmp_path):
    pytest.importorskip("transformers")
    frame = sorted((real_data / "polyps/train/images").iterdir())[-1]
    strokes = read_labels(real_data / f"polyps/train/scribbles/{frame.stem}.png", "scribble", SUNSEG)
    with pytest.raises(UserError, match="could not be loaded"):
        SamLabeller(str(tmp_path))(read_image(frame), strokes)
    mask = SamLabeller("facebook/sam2.1-hiera-tiny", size=512)(read_image(frame), strokes)
    assert mask[strokes == 1].mean() > 0.9 and mask[strokes == 0].mean() < 0.1
    assert mask.sum() > 5 * (strokes == 1).sum()


@MODELS.register_module()
class NotTheGuide:
    def __call__(self, rgb, strokes, guide):
        return ~guide


def test_a_guide_is_trained_first_and_its_mask_reaches_the_labeller(train, phantoms, tmp_path):
    recipe = tmp_path / "guide.py"
    recipe.write_text(load_recipe("demo", QUICK).pretty_text)
    network = ["model.backbone.pretrained=False", "model.backbone.depth=10", "model.backbone.embed_dim=48"]
    options = [*steps(2), *network, "model.decode_head.in_channels=[48,48,48]", "pseudo_labeller.type=NotTheGuide"]
    train(*options, f"guide={recipe}", recipe="scribblepolyp_plus", flags=["--holdout", 0])
    is_free = read_labels(phantoms.train / "scribbles/phantom_000.png", "scribble", SUNSEG) == 255
    guided = mmpolyp.load(tmp_path / "run/guide")(phantoms.train / "images/phantom_000.png").mask
    assert np.array_equal(read_mask(tmp_path / "run/pseudo_labels/phantom_000.png")[is_free], ~guided[is_free])


def test_the_small_recipe_learns_a_finished_models_masks(train, trained, phantoms, tmp_path):
    train(
        *steps(2),
        "model.backbone.pretrained=False",
        f"guide={trained}",
        "pseudo_labeller=None",
        recipe="scribblepolyp_small",
    )
    assert len(list((tmp_path / "run/pseudo_labels").iterdir())) == 9
    assert not (tmp_path / "run/guide").exists() and mmpolyp.load(tmp_path / "run").crops_to_view
