import json

import numpy as np
import pytest
import torch
from mmpretrain.models import ImageClassifier
from support import REPOSITORY, TINY_CLASSIFIER, python, same_weights, save, weights, write_pairs

import mmpolyp
from mmpolyp.data.images import read_image
from mmpolyp.data.lesions import Box
from mmpolyp.engine.recipes import load_recipe
from mmpolyp.errors import UserError
from mmpolyp.registry import MODELS


def test_model_file_is_the_calibrated_student_alone(distilled, pairs):
    classifier, crop = mmpolyp.load(distilled), read_image(pairs.parent / "wl/0-0.png")
    assert type(classifier.model) is ImageClassifier
    assert {key.split(".")[0] for key in weights(distilled / "model.safetensors")} == {"backbone", "head"}
    assert str(pairs.parent.parent).encode() not in (distilled / "model.safetensors").read_bytes()
    result = classifier(crop)
    expected = (classifier.logits([crop]) / classifier.temperature).softmax(1)[0]
    assert classifier.temperature != 1
    assert list(result.probabilities.values()) == pytest.approx(expected.tolist())
    assert result.label == "adenoma"
    assert classifier(np.pad(crop, ((5, 9), (7, 3), (0, 0))), box=(7, 5, 40, 40)) == result
    with pytest.raises(UserError, match="inside 40x40"):
        classifier(crop, box=(7, 5, 40, 40))


def test_test_and_predict_take_a_classifier(cli, distilled, pairs, tmp_path):
    scores = json.loads(cli("test", "--model", distilled, "--data", pairs, "--json").out)
    command = ["predict", pairs.parent / "wl", "--model", distilled, "--out", tmp_path]
    cli(*command)
    records = [json.loads(line) for line in (tmp_path / "results.jsonl").read_text().splitlines()]
    right = [(record["label"] == "adenoma") == (int(record["image"].split("-")[0]) % 2 == 0) for record in records]
    assert scores["accuracy"] == np.mean(right) > 0.8
    assert "--overwrite" in cli(*command, fails=True).err
    unknown = write_pairs(tmp_path / "other", patients=2, classes=("adenoma", "serrated"))
    assert "'serrated' is unknown" in cli("test", "--model", distilled, "--data", unknown, fails=True).err


def test_each_outlined_polyp_gets_a_class(cli, trained, distilled, phantoms, tmp_path):
    frame = phantoms.val / "images/phantom_000.png"
    cli("predict", frame, "--model", trained, "--classifier", distilled, "--out", tmp_path)
    polyp = json.loads((tmp_path / "results.jsonl").read_text())["polyps"][0]
    assert (
        polyp["probabilities"] == mmpolyp.load(distilled)(frame, Box(*polyp["box"]).widened(0.1, 80, 80)).probabilities
    )
    likeliest = max(polyp["probabilities"], key=polyp["probabilities"].get)
    for least, label in ((0, likeliest), (polyp["probabilities"][likeliest] + 1e-12, "uncertain")):
        found = mmpolyp.load(trained, classifier=distilled, min_confidence=least)(frame).polyps[0]
        assert (found.label, found.probabilities) == (label, polyp["probabilities"])


def test_stages_one_by_one_give_the_same_model(cli, pairs, tmp_path):
    def arguments(folder, *flags):
        return [
            "wl_distill_cpu",
            "--data",
            pairs,
            "--work-dir",
            tmp_path / folder,
            *flags,
            "--cfg-options",
            *TINY_CLASSIFIER,
        ]

    cli("train", *arguments("whole"))
    assert "needs the teacher" in cli("train", *arguments("run", "--stage", "student"), fails=True).err
    python(REPOSITORY / "tools/train.py", *arguments("run", "--stage", "teacher"))
    for stage in ("baseline", "student"):
        cli("train", *arguments("run", "--stage", stage))
    assert same_weights(*(weights(tmp_path / folder / "model.safetensors") for folder in ("whole", "run")))


def test_papers_recipe_trains_on_cpc_paireds_layout(cli, pairs, tmp_path):
    for index in range(6):
        for folder in ("White_light", "NBI"):
            name = f"{('adenomas', 'hyperplastic_lesions')[index % 2]}/0{index}-1.png"
            save(tmp_path / "data" / folder / name, read_image(pairs.parent / f"wl/{index}-0.png"))
    where = ["--data", tmp_path / "data", "--work-dir", tmp_path / "run"]
    cli("train", "wl_distill_cpcpaired", *where, "--cfg-options", *TINY_CLASSIFIER, "train_dataloader.num_workers=1")
    assert mmpolyp.load(tmp_path / "run").positive_class == "adenomas"


def test_an_mmpretrain_backbone_works(cli, pairs, tmp_path):
    cfg = load_recipe("wl_distill_cpu", [*TINY_CLASSIFIER, "model.head.in_channels=1024"])
    cfg.model.backbone = {"type": "ShuffleNetV2", "widen_factor": 0.5}
    cfg.dump(tmp_path / "recipe.py")
    cli("train", tmp_path / "recipe.py", "--data", pairs, "--work-dir", tmp_path / "run")
    assert sum(mmpolyp.load(tmp_path / "run")(pairs.parent / "wl/0-0.png").probabilities.values()) == pytest.approx(1)


@pytest.mark.parametrize("name", ["resnet50", "vgg16", "inception_v3"])
def test_papers_backbones_fit_their_heads(name):
    model = load_recipe(REPOSITORY / f"projects/white_light/paper/{name}.py").model
    with torch.device("meta"):
        (features,) = MODELS.build(model.backbone)(torch.empty(2, 3, 448, 448))
    assert features.shape[1] == model.head.in_channels
