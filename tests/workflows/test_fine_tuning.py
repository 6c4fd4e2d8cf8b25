import pytest
import torch
from support import TINY_CLASSIFIER, steps, weights
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import mmpolyp
from mmpolyp.engine.model_file import read_model
from mmpolyp.engine.recipes import load_recipe

STILL = "optim_wrapper.optimizer.lr=0"


def same_parameters(first, second, prefix=""):
    keys = [key for key in weights(first) if key.startswith(prefix) and key.endswith(("weight", "bias"))]
    return keys and all(torch.equal(weights(first)[key], weights(second)[key]) for key in keys)


@pytest.mark.parametrize("recipe", ["scribblepolyp_plus_cpu", "sanet_partial_bce"])
def test_any_recipe_takes_the_network_size_and_weights_of_the_model(cli, trained, phantoms, tmp_path, recipe):
    where = ["--data", phantoms.train, "--work-dir", tmp_path, "--init", trained]
    cli("train", recipe, *where, "--cfg-options", *steps(1), STILL, "train_dataloader.num_workers=0")
    assert same_parameters(trained / "model.safetensors", tmp_path / "model.safetensors")
    assert read_model(tmp_path)[1]["preprocessing"] == read_model(trained)[1]["preprocessing"]


def test_a_classifier_keeps_its_backbone(cli, distilled, trained, pairs, tmp_path):
    command = [
        "train",
        "wl_distill_cpu",
        "--data",
        pairs,
        "--work-dir",
        tmp_path,
        "--cfg-options",
        *TINY_CLASSIFIER,
        STILL,
    ]
    assert "another task" in cli(*command, "--init", trained, fails=True).err
    cli(*command, "--init", distilled)
    assert same_parameters(distilled / "model.safetensors", tmp_path / "model.safetensors", "backbone.")
    assert mmpolyp.load(tmp_path).classes == mmpolyp.load(distilled).classes


def test_tensorboard_gets_curves_and_drawn_predictions(train, phantoms, tmp_path):
    recipe = tmp_path / "mine.py"
    recipe.write_text(
        load_recipe("demo").pretty_text
        + '\nvisualizer = dict(type="Visualizer", vis_backends=[dict(type="TensorboardVisBackend")])'
        + '\ncustom_hooks = [dict(type="mmpolyp.DrawPredictionsHook", count=2)]'
    )
    train(*steps(2), "default_hooks.logger.interval=1", recipe=recipe, flags=["--val", phantoms.val])
    tags = EventAccumulator(str(next(tmp_path.glob("run/*/vis_data")))).Reload().Tags()
    assert tags["images"] == ["validation_0", "validation_1"]
    assert {"loss", "polyp/dice"} <= set(tags["scalars"])
