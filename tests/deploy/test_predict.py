import json

import numpy as np
import pytest
import torch
from mmseg.apis import inference_model, init_model
from mmseg.models import EncoderDecoder
from PIL import Image
from support import QUICK, noise, save

import mmpolyp
from mmpolyp.data.images import read_image
from mmpolyp.engine.checkpoints import restricted
from mmpolyp.engine.recipes import load_recipe
from mmpolyp.errors import UserError
from mmpolyp.seg.plain import plain_model


@pytest.fixture(scope="module")
def predictor(trained):
    return mmpolyp.load(trained / "model.safetensors", device="cpu")


@pytest.fixture
def frame(phantoms):
    return phantoms.val / "images/phantom_000.png"


def test_stock_encoder_decoder_predicts_the_same(trained, frame):
    cfg = load_recipe("demo", QUICK)
    cfg.model = plain_model(cfg.model)
    stock = init_model(cfg, restricted(trained / "iter_60.pth"), device="cpu")
    assert type(stock) is EncoderDecoder
    theirs, ours = inference_model(stock, str(frame)), mmpolyp.load(trained, fp32=True)(frame)
    np.testing.assert_allclose(theirs.seg_logits.data[0], ours.probability, atol=1e-5)
    assert np.array_equal(theirs.pred_sem_seg.data[0], ours.mask)
    assert 0 < ours.mask.mean() < 1


def test_path_array_and_pillow_image_agree(predictor, frame):
    for image in (str(frame), read_image(frame), Image.open(frame).convert("RGBA")):
        assert np.array_equal(predictor(image).mask, predictor(frame).mask)
    with pytest.raises(UserError, match="uint8 RGB"):
        predictor(read_image(frame) / 255)


def test_low_logits_give_an_empty_mask(trained, frame):
    predictor = mmpolyp.load(trained, probability_correction=True)
    with torch.no_grad():
        predictor.model.decode_head.conv_seg.weight.mul_(0.01)
        predictor.model.decode_head.conv_seg.bias.fill_(-10)
    assert not predictor(frame).mask.any()


def test_folder_is_mirrored_upright_at_each_inputs_size(cli, trained, predictor, frame, tmp_path):
    rgb, exif = read_image(frame)[:60], Image.Exif()
    exif[0x0112] = 6
    save(tmp_path / "in/数据/Müller 01/息肉.PNG", np.rot90(rgb).copy(), exif=exif)
    cli("predict", tmp_path / "in", "--model", trained, "--out", tmp_path / "out")
    mask = np.asarray(Image.open(tmp_path / "out/masks/数据/Müller 01/息肉.png"))
    assert np.array_equal(mask, predictor(rgb).mask * 255)
    record = json.loads((tmp_path / "out/results.jsonl").read_text())
    assert sum(polyp["pixels"] for polyp in record["polyps"]) == np.count_nonzero(mask)
    assert read_image(tmp_path / "out/overlays/数据/Müller 01/息肉.jpg").shape == rgb.shape


def test_nothing_is_replaced_by_accident(cli, trained, tmp_path):
    save(tmp_path / "in/a.png", noise())
    command = ["predict", tmp_path / "in", "--model", trained, "--out", tmp_path / "out"]
    cli(*command)
    assert "--overwrite" in cli(*command, fails=True).err
    cli(*command, "--overwrite")
    assert len((tmp_path / "out/results.jsonl").read_text().splitlines()) == 1
    save(tmp_path / "in/a.jpg", noise())
    assert "same name" in cli(*command, "--overwrite", fails=True).err


def test_unreadable_file_is_named_and_the_rest_are_predicted(cli, trained, tmp_path):
    save(tmp_path / "in/b.png", noise())
    (tmp_path / "in/a.jpg").write_bytes(b"")
    assert "a.jpg" in cli("predict", tmp_path / "in", "--model", trained, "--out", tmp_path / "out", fails=True).err
    assert (tmp_path / "out/masks/b.png").is_file()


def test_test_agrees_with_predict_then_score(cli, trained, phantoms, tmp_path):
    cli("predict", phantoms.val / "images", "--model", trained, "--out", tmp_path, "--probabilities")
    scored = json.loads(cli("score", tmp_path / "probabilities", phantoms.val, "--json").out)
    assert json.loads(cli("test", "--model", trained, "--data", phantoms.val, "--json").out) == scored
    assert json.loads(cli("score", tmp_path, phantoms.val / "masks", "--json").out)["dice"] == scored["dice"]
