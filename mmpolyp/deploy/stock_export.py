"""A model as the checkpoint and config that MMSegmentation's and MMPretrain's `init_model` open."""

import io
from pathlib import Path
from typing import Any

import torch
from mmengine.config import Config

from mmpolyp.deploy.loading import StoredModel
from mmpolyp.errors import UserError
from mmpolyp.storage import write_whole

_LAST_LAYER = ("head.fc.weight", "head.fc.bias")


def export_stock(stored: StoredModel, checkpoint: Path, config: Path) -> None:
    weights = dict(stored.weights)
    if stored.config["task"] == "classification":
        if not all(key in weights for key in _LAST_LAYER):
            raise UserError(
                "Stock loaders know no temperature, and only a LinearClsHead can take it in. Use FILE.onnx."
            )
        weights.update({key: weights[key] / (stored.config["temperature"] or 1) for key in _LAST_LAYER})
        about = {"classes": stored.config["classes"]}
    else:
        from mmpolyp.seg import PolypDataset

        about = PolypDataset.METAINFO
    stream = io.BytesIO()
    torch.save({"meta": {"dataset_meta": about}, "state_dict": weights}, stream)
    write_whole(checkpoint, stream.getvalue())
    write_whole(config, Config(stock_recipe(stored)).pretty_text.encode())


def stock_recipe(stored: StoredModel) -> dict[str, Any]:
    is_classifier = stored.config["task"] == "classification"
    packing = {"type": "mmpretrain.PackInputs" if is_classifier else "PackSegInputs"}
    pipeline = [{"type": "LoadImageFromFile"}, *stored.config["preprocessing"], packing]
    return {
        "default_scope": "mmpretrain" if is_classifier else "mmseg",
        "model": stored.config["model"],
        "test_pipeline": pipeline,
        "test_dataloader": {"dataset": {"pipeline": pipeline}},
    }
