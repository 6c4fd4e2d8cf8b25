"""A recipe without its training-only parts: what self-training trains, and what a model file keeps."""

import copy
from collections.abc import Iterator, Mapping
from typing import Any

from mmengine.config import Config
from torch import Tensor

from mmpolyp.engine.recipes import preprocessing_steps, scoring_pipeline


def plain_model(model: Mapping[str, Any]) -> dict[str, Any]:
    """A model config without alignments."""
    plain = {key: copy.deepcopy(value) for key, value in model.items() if not key.startswith("alignment")}
    if str(plain["type"]).endswith("ConsistencySegmentor"):
        plain["type"] = "EncoderDecoder"
    plain["test_cfg"] = plain.get("test_cfg") or {"mode": "whole"}
    return plain


def head_configs(model: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    for key in ("decode_head", "auxiliary_head"):
        heads = model.get(key) or []
        yield from heads if isinstance(heads, list | tuple) else [heads]


def mask_threshold(model: Mapping[str, Any]) -> float:
    """The head's own if the config gives one. mmseg's fallback of 0.3 is not what scores assume."""
    head = model["decode_head"]
    return (head[-1] if isinstance(head, list | tuple) else head).get("threshold") or 0.5


def inference_config(cfg: Config) -> dict[str, Any]:
    """All that prediction needs of a recipe. It names no data, loss, alignment or augmentation."""
    recipe = cfg.to_dict()
    model = plain_model(recipe["model"])
    model.pop("train_cfg", None)
    model.setdefault("data_preprocessor", recipe.get("data_preprocessor"))
    (model["data_preprocessor"] or {}).pop("batch_augments", None)
    for head in head_configs(model):
        head.pop("loss_decode", None)
        head.pop("sampler", None)
    crops = any(step.get("crop_to_view") for step in scoring_pipeline(recipe))
    return {"task": "segmentation", "model": model, "preprocessing": preprocessing_steps(recipe), "crop_to_view": crops}


def inference_weights(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {
        key: value for key, value in weights.items() if not (key.startswith("alignments.") or ".loss_decode." in key)
    }
