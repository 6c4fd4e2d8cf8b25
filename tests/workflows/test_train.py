import json
import shutil

import pytest
import torch
from support import REPOSITORY, interrupt_at, same_weights, steps, weights

import mmpolyp
from mmpolyp.data.phantoms import write_phantoms
from mmpolyp.engine.work_dir import occupied


def test_resumed_run_ends_as_an_uninterrupted_one(train, cli, tmp_path):
    options = [*steps(9, checkpoint_every=3), "model.decode_head.dropout_ratio=0.2"]
    train(*options, folder="whole")
    train(*options, *interrupt_at(7), fails=True)
    assert "iter_6.pth" in train(*options, flags=["--resume"]).err
    assert same_weights(weights(tmp_path / "run/model.safetensors"), weights(tmp_path / "whole/model.safetensors"))


def test_a_run_is_not_overwritten_or_continued_on_other_frames(train, phantoms, tmp_path):
    train(*steps(1))
    before = (tmp_path / "run/model.safetensors").read_bytes()
    assert "--resume" in train(*steps(2), fails=True).err
    write_phantoms(tmp_path / "other", 3, seed=5, size=64)
    assert "other training frames" in train(*steps(2), data=tmp_path / "other", flags=["--resume"], fails=True).err
    assert (tmp_path / "run/model.safetensors").read_bytes() == before


def test_a_folder_in_use_is_refused(train, tmp_path):
    with occupied(tmp_path / "run"):
        assert "Another run" in train(*steps(1), fails=True).err


@pytest.mark.parametrize("batch_size", [8, 16])
def test_nine_frames_train_at_any_batch_size(train, tmp_path, batch_size):
    train(*steps(3), f"train_dataloader.batch_size={batch_size}")
    assert all(tensor.isfinite().all() for tensor in weights(tmp_path / "run/model.safetensors").values())


def test_without_masks_held_out_strokes_validate(train, tmp_path):
    assert "polyp/stroke_dice" in train(*steps(1), flags=["--holdout", "0.25"]).out
    split = json.loads((tmp_path / "run/split.json").read_text())
    assert (len(split["train"]), len(split["val"]), set(split["train"]) & set(split["val"])) == (7, 2, set())


def test_mistakes_are_one_message_before_training(train, phantoms, tmp_path):
    assert "Did you mean scribblepolyp_cpu" in train(recipe="scriblepolyp_cpu", fails=True).err
    assert "does not exist" in train(data=tmp_path / "nowhere", fails=True).err
    shutil.copytree(phantoms.train, tmp_path / "data")
    (tmp_path / "data/images/phantom_003.png").write_text("no image")
    assert "phantom_003.png: not a" in train(data=tmp_path / "data", fails=True).err
    assert not (tmp_path / "run").exists()
    assert "NoSuchHead" in train("model.decode_head.type=NoSuchHead", fails=True).err


def test_diverged_run_stops(train, tmp_path):
    assert "not finite" in train(*steps(9), "optim_wrapper.optimizer.lr=1e30", fails=True).err
    assert not (tmp_path / "run/model.safetensors").exists()


@pytest.mark.parametrize(
    "recipe",
    ["scribblepolyp", "scribblepolyp_cpu", "sanet_partial_bce_cpu", "sanet_dense_cpu", "scribblepolyp_plus_cpu"],
)
def test_shipped_recipe_trains(train, tmp_path, recipe):
    write_phantoms(tmp_path / "data", 2, seed=0, size=64)
    train(*steps(1), "model.backbone.pretrained=False", recipe=recipe, data=tmp_path / "data")
    assert mmpolyp.load(tmp_path / "run")(tmp_path / "data/images/phantom_000.png").mask.shape == (64, 64)


@pytest.mark.parametrize("config", sorted((REPOSITORY / "projects/mixing").glob("*.py")), ids=lambda path: path.stem)
def test_parts_mix_into_stock_models(train, phantoms, tmp_path, config):
    options = [*steps(3), "default_hooks.logger.interval=3", "model.backbone.init_cfg=None"]
    log = train(*options, recipe=config, flags=["--verbose", "--val", phantoms.val]).err
    assert "decode.loss_partial_bce: " in log
    assert any(f"loss_{name}: " in log for name in ("scale", "local_global", "affinity"))
    assert mmpolyp.load(tmp_path / "run")(phantoms.val / "images/phantom_000.png").probability.shape == (80, 80)


def test_weights_that_misfit_a_stock_backbone_are_an_error(train, tmp_path):
    torch.save({"state_dict": {"conv1.weight": torch.zeros(64, 3, 7, 7)}}, tmp_path / "other.pth")
    option = f"model.backbone.init_cfg.checkpoint={tmp_path / 'other.pth'}"
    refusal = train(option, recipe=REPOSITORY / "projects/mixing/pspnet_affinity_hook.py", fails=True)
    assert "does not fit the backbone (ResNetV1c)" in refusal.err


def test_scribbles_masks_and_polyp_free_frames_train_together(train, tmp_path):
    write_phantoms(tmp_path / "data", 4, seed=0, size=64)
    rows = ["{0}/phantom_000.png,{1}/phantom_000.png,,", "{0}/phantom_001.png,{1}/phantom_001.png,,"]
    rows += ["{0}/phantom_002.png,,masks/phantom_002.png,", "{0}/phantom_003.png,,,Polyp free"]
    (tmp_path / "data/manifest.csv").write_text(
        "\n".join(["image,scribble,mask,label", *rows]).format("images", "scribbles")
    )
    log = train(*steps(2), "default_hooks.logger.interval=2", data=tmp_path / "data", flags=["--verbose"]).err
    assert "train: 2 frames with scribbles, 1 frames with masks, 1 polyp-free frames" in log
    assert "decode.loss_mixed_labels: " in log
    assert "never seen one" not in log
