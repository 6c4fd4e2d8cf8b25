"""An exported model. Neither torch nor OpenMMLab is imported.

The graph can resize frames and maps itself, but OpenCV is faster, and leaves the runtime one fixed shape.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mmpolyp.data.images import resize_image
from mmpolyp.deploy.interfaces import BaseClassifier, BaseSegmenter, RunOptions
from mmpolyp.deploy.runtimes import RUNTIMES, Network, is_installed, require
from mmpolyp.errors import UserError
from mmpolyp.storage import check_format_version

FORMAT_VERSION = 1


class OnnxSegmenter(BaseSegmenter):
    def __init__(self, network: Network, config: Mapping[str, Any]) -> None:
        self._network, self._size, self._align_corners = network, config["size"], config["align_corners"]
        self.threshold, self.crops_to_view = config["threshold"], config.get("crop_to_view", False)

    def probability(self, rgb: np.ndarray) -> np.ndarray:
        logit = self._network(resize_image(rgb, self._size))
        halves = resize_map(logit / 2, rgb.shape[:2], self._align_corners)
        np.tanh(halves, out=halves)  # the sigmoid, in place and with no overflow
        halves *= 0.5
        halves += 0.5
        return halves


class OnnxClassifier(BaseClassifier):
    def __init__(self, network: Network, config: Mapping[str, Any]) -> None:
        super().__init__(config)
        self._network, self._size = network, config["size"]

    def probabilities(self, crops: Sequence[np.ndarray]) -> np.ndarray:
        logits = np.array([self._network(resize_image(crop, self._size)) for crop in crops], float)
        return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))


def resize_map(values: np.ndarray, size: Sequence[int], align_corners: bool) -> np.ndarray:
    """Bilinear, as torch's `interpolate` is."""
    if not align_corners:
        return cv2.resize(values, size[::-1], interpolation=cv2.INTER_LINEAR)
    down, across = ((old - 1) / max(new - 1, 1) for old, new in zip(values.shape, size, strict=True))
    matrix, flags = np.array([[across, 0, 0], [0, down, 0]]), cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(values, matrix, size[::-1], flags=flags, borderMode=cv2.BORDER_REPLICATE)


def open_onnx(content: bytes, path: Path, options: RunOptions) -> OnnxSegmenter | OnnxClassifier:
    if options.device not in (None, "cpu") or options.probability_correction:
        raise UserError(
            "An ONNX model runs on the CPU, with no probability correction. Its model.safetensors has both."
        )
    runtime = options.runtime or ("openvino" if is_installed("openvino") else "onnxruntime")
    if runtime not in RUNTIMES:
        raise UserError(f"An ONNX model runs on {' or '.join(RUNTIMES)}, not on {runtime}.")
    require(runtime)
    try:
        network, config = RUNTIMES[runtime](content, options)
    except Exception as error:  # the runtimes' errors share no other base
        raise UserError(f"{path} is damaged, or was not written by `mmpolyp export`.") from error
    check_format_version(path, config["format_version"], FORMAT_VERSION)
    return (OnnxClassifier if config["task"] == "classification" else OnnxSegmenter)(network, config)
