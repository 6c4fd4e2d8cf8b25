"""From a model's path or name to the fastest back end that is installed."""

from pathlib import Path

from mmpolyp.deploy.interfaces import BaseClassifier, BaseSegmenter, RunOptions
from mmpolyp.deploy.onnx_models import open_onnx
from mmpolyp.deploy.runtimes import RUNTIMES, is_installed
from mmpolyp.deploy.zoo import ModelName, find_model
from mmpolyp.errors import UserError

_WORTH_CONVERTING = 1000
"""Frames that repay the seconds which an export takes."""


def open_model(model: ModelName, options: RunOptions) -> BaseSegmenter | BaseClassifier:
    path = find_model(model)
    if options.runtime not in (None, "torch", *RUNTIMES):
        raise UserError(f"There is no runtime {options.runtime!r}. Choose from torch, {', '.join(RUNTIMES)}.")
    if path.suffix.lower() == ".onnx":
        if not path.is_file():
            raise UserError(f"There is no model at {path}. `mmpolyp export` writes one.")
        return open_onnx(path.read_bytes(), path, options)

    from mmpolyp.deploy.loading import StoredModel, device_of, load_stored

    stored = StoredModel.read(path)
    is_asked_for = options.runtime in RUNTIMES
    if is_asked_for or (_is_worth_converting(options) and device_of(options) == "cpu"):
        from mmpolyp.deploy.onnx_export import checked_graph

        try:
            return open_onnx(checked_graph(stored)[0], path, options)
        except UserError:  # torch runs what cannot be exported
            if is_asked_for:
                raise
    return load_stored(stored, options)


def task_of(path: Path) -> str:
    if path.suffix.lower() == ".onnx":
        return open_model(path, RunOptions()).task
    from mmpolyp.engine.model_file import read_model

    return read_model(path)[1].get("task", "segmentation")


def _is_worth_converting(options: RunOptions) -> bool:
    is_open_choice = options.runtime is None and not options.probability_correction
    return (
        is_open_choice
        and options.frames >= _WORTH_CONVERTING
        and is_installed("openvino", "onnx", "onnxruntime", "onnxscript")
    )
