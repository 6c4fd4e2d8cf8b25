import json
import sys

import mmpretrain.apis
import mmseg.apis
import numpy as np
import onnxruntime
import pytest
import torch
from support import REPOSITORY, python

import mmpolyp
from mmpolyp.cli import main
from mmpolyp.data.images import resize_image
from mmpolyp.data.labels import read_mask
from mmpolyp.data.phantoms import draw_phantom
from mmpolyp.deploy.interfaces import RunOptions
from mmpolyp.deploy.onnx_models import resize_map
from mmpolyp.deploy.opening import open_model
from mmpolyp.ops.logits import resize

AUDITED = """
import sys
from mmpolyp.cli import main
sockets = []
sys.addaudithook(lambda event, _: event.startswith(("socket.connect", "socket.getaddr")) and sockets.append(event))
assert main(sys.argv[1:]) == 0 and not sockets
assert not {"torch", "mmengine", "mmcv"} & set(sys.modules) and not sys.modules.get("openvino_telemetry")
"""


@pytest.fixture(scope="module")
def exported(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("exported") / "m.onnx"
    assert main(["export", "--model", str(trained), "--out", str(path)]) == 0
    return path


@pytest.mark.parametrize("runtime", ["openvino", "onnxruntime"])
def test_onnx_predicts_the_same_with_no_torch_and_no_network(runtime, exported, trained, phantoms, tmp_path):
    where = [phantoms.val / "images", "--model", exported, "--out", tmp_path]
    python("-c", AUDITED, "predict", *where, "--runtime", runtime, "--fp32")
    model = mmpolyp.load(trained, fp32=True)
    for path in (phantoms.val / "images").iterdir():
        assert (read_mask(tmp_path / "masks" / path.name) == model(path).mask).mean() > 0.999


def test_onnx_file_stands_alone(exported, trained):
    assert not any(str(folder).encode() in exported.read_bytes() for folder in (REPOSITORY, sys.prefix, trained.parent))
    frame = resize_image(draw_phantom(np.random.default_rng(7), 80)[0], (97, 143))
    probability = onnxruntime.InferenceSession(exported).run(None, {"image": frame})[0]
    assert probability == pytest.approx(mmpolyp.load(trained, fp32=True)(frame).probability, abs=0.02)


def test_refusals(cli, exported, trained, phantoms, tmp_path):
    assert "exists already" in cli("export", "--model", trained, "--out", exported, fails=True).err
    (tmp_path / "cut.onnx").write_bytes(exported.read_bytes()[:-5000])
    for runtime, message in (("openvino", "damaged"), ("onnxruntime", "damaged"), ("torch", "not on torch")):
        where = [phantoms.val / "images", "--model", tmp_path / "cut.onnx", "--out", tmp_path]
        assert message in cli("predict", *where, "--runtime", runtime, fails=True).err


def test_many_frames_repay_a_conversion(trained, exported, monkeypatch):
    monkeypatch.setattr("mmpolyp.deploy.onnx_export.checked_graph", lambda stored: (exported.read_bytes(), 0))
    kinds = [type(open_model(trained, RunOptions("cpu", frames=frames))).__name__ for frames in (999, 1000)]
    assert kinds == ["Segmenter", "OnnxSegmenter"]


def test_bf16_moves_few_pixels(trained, phantoms, monkeypatch):
    monkeypatch.setattr("mmpolyp.deploy.segmenter.has_fast_bf16", lambda device: True)
    fast, exact = (mmpolyp.load(trained, fp32=fp32)(phantoms.val / "images/phantom_000.png") for fp32 in (False, True))
    assert 0 < np.abs(fast.probability - exact.probability).max() < 0.1
    assert (fast.mask == exact.mask).mean() > 0.99


@pytest.mark.parametrize("seed", range(8))
def test_maps_are_resized_as_torch_does(seed):
    rng = np.random.default_rng(seed)
    values, size = rng.random(rng.integers(2, 60, 2), np.float32), rng.integers(1, 200, 2).tolist()
    expected = resize(torch.from_numpy(values)[None, None], tuple(size), align_corners=seed % 2 == 1)[0, 0]
    assert resize_map(values, size, seed % 2 == 1) == pytest.approx(expected.numpy(), abs=0.03)


def test_onnx_classifier_keeps_its_classes_and_calibration(cli, distilled, pairs, tmp_path):
    cli("export", "--model", distilled, "--out", tmp_path / "m.onnx")
    ours, exported = (
        mmpolyp.load(each)(pairs.parent / "wl/1-0.png", (3, 2, 30, 35)) for each in (distilled, tmp_path / "m.onnx")
    )
    assert exported.probabilities == pytest.approx(ours.probabilities, abs=5e-3)
    assert json.loads(cli("test", "--model", tmp_path / "m.onnx", "--data", pairs, "--json").out)["auc"] > 0.9


def test_a_graph_that_differs_is_not_written(cli, distilled, tmp_path, monkeypatch):
    monkeypatch.setattr(
        "mmpolyp.deploy.onnx_export.resize_like_opencv",
        lambda image, size: 0 * image[:1, :1].permute(2, 0, 1).expand(3, *size),
    )
    assert "differs from the model" in cli("export", "--model", distilled, "--out", tmp_path / "m.onnx", fails=True).err
    assert not list(tmp_path.iterdir())


def test_stock_loaders_open_the_checkpoints(cli, trained, distilled, phantoms, tmp_path):
    frame = str(phantoms.val / "images/phantom_000.png")
    cli("export", "--model", trained, "--out", tmp_path / "seg.pth")
    stock = mmseg.apis.init_model(str(tmp_path / "seg.py"), str(tmp_path / "seg.pth"), device="cpu")
    assert np.array_equal(
        mmseg.apis.inference_model(stock, frame).pred_sem_seg.data[0], mmpolyp.load(trained, fp32=True)(frame).mask
    )

    cli("export", "--model", distilled, "--out", tmp_path / "cls.pth")
    stock = mmpretrain.apis.init_model(str(tmp_path / "cls.py"), str(tmp_path / "cls.pth"), device="cpu")
    theirs, ours = mmpretrain.apis.ImageClassificationInferencer(stock)(frame)[0], mmpolyp.load(distilled)(frame)
    assert theirs["pred_class"] == ours.label
    assert theirs["pred_scores"].tolist() == pytest.approx(list(ours.probabilities.values()), abs=1e-5)
