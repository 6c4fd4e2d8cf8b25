"""Pipeline steps for any task. They use OpenMMLab's keys and BGR order, so stock transforms can stand between them."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from mmcv.transforms import BaseTransform
from mmengine.dataset import Compose

from mmpolyp.data.field_of_view import view_window
from mmpolyp.data.geometry import resize_labels
from mmpolyp.data.images import read_image, resize_image
from mmpolyp.registry import TRANSFORMS

Results = dict[str, Any]


def frame_results(rgb: np.ndarray) -> Results:
    """What loading leaves for the later steps."""
    return {"img": cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), "img_shape": rgb.shape[:2], "ori_shape": rgb.shape[:2]}


@TRANSFORMS.register_module()
class LoadFrame(BaseTransform):
    """Reads `img_path` upright, as 8-bit colour, and crops it to its lesion's `box` if it has one.

    Args:
        crop_to_view: Leave out black borders and side panels. A segmenter validated so also predicts so.
    """

    def __init__(self, crop_to_view: bool = False) -> None:
        self.crop_to_view = crop_to_view

    def transform(self, results: Results) -> Results:
        rgb = read_image(Path(results["img_path"]))
        rgb = results["box"].crop(rgb) if results.get("box") else rgb
        view = view_window(rgb) if self.crop_to_view else np.s_[:, :]
        return {**results, **frame_results(rgb[view]), "file_shape": rgb.shape[:2], "view": view}


@TRANSFORMS.register_module()
class ResizeFrame(BaseTransform):
    """Resizes the frame, and its labels if they are loaded, to `size`: a side, or (height, width).

    Thin strokes survive, which they do not in the stock `Resize`.
    """

    def __init__(self, size: int | Sequence[int]) -> None:
        height, width = (size, size) if isinstance(size, int) else size
        self.size = (height, width)

    def transform(self, results: Results) -> Results:
        labels = {key: resize_labels(results[key], self.size) for key in results.get("seg_fields", ())}
        return {**results, **labels, "img": resize_image(results["img"], self.size), "img_shape": self.size}


@TRANSFORMS.register_module()
class Cached(BaseTransform):
    """Runs `transforms`, which must not be random, once a frame, and keeps up to `max_megabytes` a process."""

    def __init__(self, transforms: Sequence[dict[str, Any]], max_megabytes: float = 1000) -> None:
        self.transforms = Compose(transforms)
        self._free_bytes = max_megabytes * 1e6
        self._kept: dict[object, Results] = {}

    def transform(self, results: Results) -> Results:
        key = (results["img_path"], results.get("box"))
        if key not in self._kept:
            results = self.transforms(results)
            size = sum(value.nbytes for value in results.values() if isinstance(value, np.ndarray))
            if size > self._free_bytes:
                return results
            self._free_bytes -= size
            self._kept[key] = results
        return {name: copy.copy(value) for name, value in self._kept[key].items()}
