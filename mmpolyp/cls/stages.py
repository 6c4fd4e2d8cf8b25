"""The three runs that one distillation recipe stands for, and what a model file keeps of each."""

import copy
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mmengine.config import Config
from torch import Tensor

from mmpolyp.data.lesions import Modality
from mmpolyp.data.tables import identifier
from mmpolyp.engine.model_file import FILE_NAME
from mmpolyp.engine.recipes import dataset_config, preprocessing_steps
from mmpolyp.engine.work_dir import SPLIT_FILE
from mmpolyp.errors import UserError

STAGES: dict[str, Modality] = {"teacher": "teacher", "baseline": "student", "student": "student"}
"""In the order of training, each with the modality that its model reads."""
_DISTILLER_KEYS = ("teacher_weights", "baseline_weights", "losses", "discriminator")


def plain_classifier(model: Mapping[str, Any]) -> dict[str, Any]:
    kept = {key: copy.deepcopy(value) for key, value in model.items() if key not in _DISTILLER_KEYS}
    return {**kept, "type": "ImageClassifier"}


def stage_recipe(cfg: Config, stage: str, work_dir: Path, classes: Sequence[str]) -> Config:
    """A stage's own config. All three share the design, the schedule and the training part of `work_dir`'s split."""
    recipe = Config(copy.deepcopy(cfg.to_dict()))
    recipe.model.head.num_classes = len(classes)
    modality = "both" if stage == "student" else STAGES[stage]
    dataset_config(recipe, "train").update(
        modality=modality, classes=list(classes), split_file=str(work_dir / SPLIT_FILE)
    )
    loader = recipe.train_dataloader
    if loader.sampler.type.endswith("PairSampler"):
        loader.sampler.setdefault("batch_size", loader.batch_size)
    if stage == "student":
        for name in ("teacher", "baseline"):
            recipe.model[f"{name}_weights"] = str(work_dir / name / FILE_NAME)
        if recipe.get("launcher", "none") != "none":  # the default wrapper would skip the distiller's train_step
            recipe.model_wrapper_cfg = {
                "type": "MMSeparateDistributedDataParallel",
                **recipe.get("model_wrapper_cfg", {}),
            }
        return recipe
    recipe.model = plain_classifier(recipe.model)
    for key in ("constructor", "discriminator"):
        recipe.optim_wrapper.pop(key, None)
    return recipe


def positive_class(cfg: Config, classes: Sequence[str]) -> str | None:
    """One name must be a class. Of a list, the first that is one counts, and there may be none."""
    given = cfg.get("positive_class")
    if given is None or isinstance(given, list | tuple):
        return next((name for name in (identifier(str(each)) for each in given or ()) if name in classes), None)
    if identifier(str(given)) not in classes:
        raise UserError(f"The positive class {given!r} is not among the classes: {', '.join(classes)}.")
    return identifier(str(given))


def inference_config(cfg: Config, stage: str, classes: Sequence[str]) -> dict[str, Any]:
    """All that prediction needs of a recipe, in stock components but for the backbone and the resize."""
    recipe = cfg.to_dict()
    model = plain_classifier(recipe["model"])
    model.pop("train_cfg", None)
    model["head"].pop("loss", None)
    model["head"]["num_classes"] = len(classes)
    preprocessor = model.get("data_preprocessor") or recipe.get("data_preprocessor") or {}
    model["data_preprocessor"] = {key: preprocessor[key] for key in ("mean", "std", "to_rgb") if key in preprocessor}
    return {
        "task": "classification",
        "model": model,
        "preprocessing": preprocessing_steps(recipe),
        "modality": STAGES[stage],
        "classes": list(classes),
        "positive_class": positive_class(cfg, classes),
        "crop_margin": cfg.get("crop_margin", 0.0),
    }


def inference_weights(weights: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """The student alone."""
    return {key: value for key, value in weights.items() if key.startswith(("backbone.", "neck.", "head."))}
