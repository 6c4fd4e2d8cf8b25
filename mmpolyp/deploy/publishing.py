"""From a finished run to an entry in a zoo's folder, which any web server or shared drive can host."""

import hashlib
import json
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from mmpolyp.deploy.interfaces import RunOptions
from mmpolyp.deploy.loading import StoredModel
from mmpolyp.deploy.stock_export import stock_recipe
from mmpolyp.deploy.trials import run_trial
from mmpolyp.deploy.zoo import FORMAT_VERSION, INDEX_FILE, NAME_PATTERN, read_zoo
from mmpolyp.engine.model_file import save_model
from mmpolyp.errors import UserError
from mmpolyp.storage import locked, write_whole

_TASKS = {"segmentation": "Semantic Segmentation", "classification": "Image Classification"}
_MEASURES = {"dice": "Dice", "iou": "IoU", "auc": "AUC", "accuracy": "Accuracy"}


def publish(model: Path, name: str, zoo: Path, data: Sequence[Path] = (), half: bool = False) -> None:
    """The scores are those of the published file. Each set is listed under its own name, without its path."""
    if not re.fullmatch(NAME_PATTERN, name):
        raise UserError(f"A model's name has letters, digits, _ and - alone, so {name!r} cannot be one.")
    _index_without(zoo, name)
    stored = StoredModel.read(model)
    task = stored.config["task"]
    weights = {key: value.half() if half and value.ndim > 1 else value for key, value in stored.weights.items()}
    with tempfile.TemporaryDirectory() as temporary:
        save_model(path := Path(temporary, "model.safetensors"), weights, stored.config)
        results = [_result(path, each, task) for each in data]
        content = path.read_bytes()

    about = {
        "Format Version": FORMAT_VERSION,
        "Task": task,
        "Parameters": sum(value.numel() for value in weights.values()),
        "File Size": len(content),
        "SHA256": hashlib.sha256(content).hexdigest(),
    }
    files = {"Config": f"models/{name}.json", "Weights": f"models/{name}.safetensors"}
    entry = {"Name": name, "In Collection": name, "Metadata": about, "Results": results, **files}
    with locked(zoo, "--out"):
        index = _index_without(zoo, name)
        write_whole(zoo / files["Weights"], content)
        write_whole(zoo / files["Config"], json.dumps(stock_recipe(stored), indent=1).encode() + b"\n")
        _write_yaml(zoo / f"models/{name}.yml", {"Collections": [{"Name": name}], "Models": [entry]})
        _write_yaml(zoo / INDEX_FILE, {**index, "Import": [*index.get("Import", ()), f"models/{name}.yml"]})


def _index_without(zoo: Path, name: str) -> dict[str, Any]:
    if not (zoo / INDEX_FILE).exists():
        return {}
    if name.lower() in (entry.name.lower() for entry in read_zoo(str(zoo))):
        raise UserError(f"{zoo} has a model named {name} already, which others may rely on. Choose another name.")
    return yaml.safe_load((zoo / INDEX_FILE).read_bytes())


def _result(model: Path, data: Path, task: str) -> dict[str, Any]:
    scores = run_trial(model, data, RunOptions(fp32=True)).scores
    metrics = {title: round(scores[key], 4) for key, title in _MEASURES.items() if scores.get(key) is not None}
    return {"Task": _TASKS[task], "Dataset": data.resolve().name, "Metrics": metrics}


def _write_yaml(path: Path, content: dict[str, Any]) -> None:
    write_whole(path, yaml.safe_dump(content, sort_keys=False).encode())
