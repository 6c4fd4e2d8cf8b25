"""`model.safetensors`: weights, with the config that builds their model as JSON. Opening one runs no code."""

import importlib.util
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
from torch import Tensor

from mmpolyp import __version__
from mmpolyp.engine.weights import without_weight_sources
from mmpolyp.errors import UserError
from mmpolyp.storage import check_format_version, write_whole

FILE_NAME = "model.safetensors"
FORMAT_VERSION = 1
_SCOPES = ("mmpolyp", "mmseg", "mmpretrain", "mmengine")


def save_model(path: Path, weights: Mapping[str, Tensor], config: Mapping[str, Any]) -> None:
    metadata = {
        "format_version": str(FORMAT_VERSION),
        "mmpolyp_version": __version__,
        "config": json.dumps(without_weight_sources(config)),
    }
    tensors = {key: value.detach().cpu().contiguous().clone() for key, value in weights.items()}
    write_whole(path, safetensors.torch.save(tensors, metadata))


def read_model(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The weights and config of a model file, or of the one in a work folder."""
    if path.is_dir():
        path = path / FILE_NAME
    if not path.is_file():
        raise UserError(f"There is no model at {path}. `mmpolyp train` leaves one as WORK_DIR/{FILE_NAME}.")
    try:
        with safetensors.safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            weights = {key: _widened(file.get_tensor(key)) for key in file.offset_keys()}
        version = int(metadata["format_version"])
    except (safetensors.SafetensorError, KeyError, ValueError):
        raise UserError(
            f"{path} is not an mmpolyp model, or is damaged. Give the {FILE_NAME} of a finished run; "
            "tools/test.py scores a .pth checkpoint with its config."
        ) from None
    check_format_version(path, version, FORMAT_VERSION)
    try:
        config = json.loads(metadata["config"], object_hook=_only_registered_types)
    except (KeyError, ValueError) as error:
        raise UserError(f"{path} has a config that cannot be used: {error}") from None
    return weights, without_weight_sources(config)


def _widened(tensor: Tensor) -> Tensor:
    return tensor.float() if tensor.is_floating_point() else tensor


def _only_registered_types(node: dict[str, Any]) -> dict[str, Any]:
    """mmengine imports and calls any dotted name that is not registered, such as `os.system`."""
    if node.get("_scope_", _SCOPES[0]) not in _SCOPES:
        raise ValueError(f"the scope {node['_scope_']!r} is not one of {', '.join(_SCOPES)}.")
    for key in ("type", "norm_layer"):
        if isinstance(node.get(key), str):
            match = re.fullmatch(rf"(?:(?:{'|'.join(_SCOPES)})\.)?([A-Za-z]\w*)", node[key])
            if not match or importlib.util.find_spec(match[1]):
                raise ValueError(f"{node[key]!r} is not the name of a registered component.")
    if re.search(r"[:/\\]", str(node.get("model_name", ""))):
        raise ValueError(f"{node['model_name']!r} is not the name of a timm architecture.")
    return node
