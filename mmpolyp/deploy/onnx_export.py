"""A model as one ONNX graph, from uint8 RGB of any size to probabilities, checked against the model itself."""

import io
import json
import logging
import warnings
from contextlib import redirect_stdout
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmpolyp.console import notify
from mmpolyp.data.images import resize_image
from mmpolyp.data.phantoms import draw_phantom
from mmpolyp.deploy.interfaces import BaseClassifier, BaseSegmenter, RunOptions
from mmpolyp.deploy.loading import StoredModel, load_stored
from mmpolyp.deploy.onnx_models import FORMAT_VERSION, open_onnx
from mmpolyp.deploy.runtimes import INPUT_NAME, LOGITS, METADATA_KEY, PROBABILITIES, onnx_runtime_session, require
from mmpolyp.errors import UserError
from mmpolyp.ops.logits import polyp_logit, resize
from mmpolyp.ops.resampling import resize_like_opencv

_EXACT = RunOptions("cpu", fp32=True)
_TEST_SIZES = ((720, 1280), (333, 251), (48, 400))
_TOLERANCE = 0.05
"""On any one probability. OpenCV rounds a few resized pixels the other way, which networks amplify."""


class _Graph(nn.Module):
    def __init__(self, loaded: Any, size: tuple[int, int]) -> None:
        super().__init__()
        self.model, self.size = loaded.model, size
        self.temperature = loaded.temperature if loaded.task == "classification" else None

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        bgr = resize_like_opencv(image, self.size).flip(0)
        inputs = self.model.data_preprocessor({"inputs": bgr[None]})["inputs"]
        logits = self.model(inputs, mode="tensor")
        if self.temperature:
            calibrated = logits[0] / self.temperature
            return calibrated.softmax(dim=0), calibrated
        aligned = self.model.align_corners
        logit = resize(polyp_logit(logits), self.size, aligned)  # mmseg resizes in these two steps
        at_full_size = F.interpolate(logit, image.shape[:2], mode="bilinear", align_corners=aligned)
        return at_full_size[0, 0].sigmoid(), logit[0, 0]


def checked_graph(stored: StoredModel) -> tuple[bytes, float]:
    """The ONNX file's content, and its largest difference in probability on the test frames, which must be small."""
    require("onnx", "onnxruntime", "onnxscript")
    size = _input_size(stored)
    notify("Converting the model to ONNX, which takes up to a minute")
    content = _serialised(load_stored(stored, _EXACT), size)
    difference = _largest_difference(stored, content)
    if not difference <= _TOLERANCE:
        raise UserError(f"The ONNX graph differs from the model by {difference:.2g}, so it is not used. Try FILE.pth.")
    return content, difference


def _input_size(stored: StoredModel) -> tuple[int, int]:
    match stored.config["preprocessing"]:
        case [{"type": "mmpolyp.ResizeFrame", "size": int(side)}]:
            return side, side
        case [{"type": "mmpolyp.ResizeFrame", "size": [height, width]}]:
            return height, width
    raise UserError("ONNX export needs a model whose only preprocessing is mmpolyp.ResizeFrame. Use FILE.pth.")


def _serialised(loaded: Any, size: tuple[int, int]) -> bytes:
    for module in loaded.model.modules():
        if getattr(module, "dynamic_img_size", False):  # else the graph would resize a transformer's positions
            module.set_input_size(img_size=size)
    example = torch.zeros(2 * size[0] + 1, 2 * size[1] + 3, 3, dtype=torch.uint8)
    sides = ({0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC},)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
            warnings.simplefilter("ignore")
            program: Any = torch.onnx.export(
                _Graph(loaded, size).eval(),
                (example,),
                input_names=[INPUT_NAME],
                output_names=[PROBABILITIES, LOGITS],
                dynamic_shapes=sides,
                dynamo=True,
            )
    except torch.onnx.OnnxExporterError as error:
        raise UserError(f"This network cannot be exported ({error.__cause__ or error}). Use FILE.pth.") from error
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()  # stack traces, with this machine's paths
    config = {"format_version": FORMAT_VERSION, "task": loaded.task, "size": size}
    if loaded.task == "classification":
        config.update({key: getattr(loaded, key) for key in ("classes", "positive_class", "modality", "crop_margin")})
    else:
        config.update(
            threshold=loaded.threshold, align_corners=loaded.model.align_corners, crop_to_view=loaded.crops_to_view
        )
    program.model.metadata_props[METADATA_KEY] = json.dumps(config)
    return program.model_proto.SerializeToString()


def _largest_difference(stored: StoredModel, content: bytes) -> float:
    """Of the graph by itself, as other programs run it, and as `predict` does."""
    original, opened = load_stored(stored, _EXACT), open_onnx(content, stored.path, _EXACT)
    session, differences = onnx_runtime_session(content), []
    for seed, size in enumerate(_TEST_SIZES):
        rgb = resize_image(draw_phantom(np.random.default_rng(seed), 256)[0], size)
        expected = _probabilities(original, rgb)
        for found in (session.run([PROBABILITIES], {INPUT_NAME: rgb})[0], _probabilities(opened, rgb)):
            differences.append(np.abs(found - expected).max())
    return float(np.max(differences))


def _probabilities(model: BaseSegmenter | BaseClassifier, rgb: np.ndarray) -> np.ndarray:
    return model.probability(rgb) if model.task == "segmentation" else model.probabilities([rgb])[0]
