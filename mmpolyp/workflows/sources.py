"""Pointing a recipe at the user's data, and checking that data before a run starts."""

from pathlib import Path
from typing import Any

from mmengine.config import Config
from mmengine.registry import DATASETS, init_default_scope

from mmpolyp.console import notify
from mmpolyp.data.checks import frame_duplicates
from mmpolyp.data.duplicates import describe_duplicates
from mmpolyp.data.sets import LabelledSet, polyp_free_notice
from mmpolyp.engine.recipes import dataset_config
from mmpolyp.engine.runners import recipe_errors
from mmpolyp.errors import UserError
from mmpolyp.seg import PolypDataset
from mmpolyp.seg.plain import head_configs


def _is_ours(dataset: dict[str, Any]) -> bool:
    found = DATASETS.get(dataset["type"]) if str(dataset.get("type")).startswith("mmpolyp.") else None
    return isinstance(found, type) and issubclass(found, PolypDataset)


def use_data(
    cfg: Config,
    data: Path | None = None,
    val: Path | None = None,
    holdout: float | None = None,
    scribble_encoding: str | None = None,
) -> None:
    """Train on `data`. Validate on `val`, else on the data's own validation part, else on held-out patients."""
    train_set, val_set, test_set = (dataset_config(cfg, part) for part in ("train", "val", "test"))
    for dataset in filter(None, (train_set, val_set, test_set)):
        if data:
            dataset["data_root"] = str(data)
        if scribble_encoding:
            dataset["scribble_encoding"] = scribble_encoding
        if holdout is not None and dataset is not test_set:
            dataset["holdout"] = holdout
    if val:
        if not val_set:
            raise UserError("--val needs a recipe that has a `val_dataloader`.")
        val_set["data_root"] = str(val)
        if _is_ours(val_set):
            val_set.update(type="mmpolyp.PolypDataset", labels="auto", holdout=0)
            val_set.pop("official", None)
            val_set.pop("frame_lists", None)
        if _is_ours(train_set):
            train_set["holdout"] = 0


def check_data(cfg: Config, announce: bool = True) -> dict[str, LabelledSet]:
    """The checked "train" and "val" sets, or one error for both. Drops validation that has no frame of its own."""
    init_default_scope(cfg.get("default_scope", "mmseg"))
    sets, errors = {}, []
    for part in ("train", "val"):
        if _is_ours(dataset := dataset_config(cfg, part)):
            try:
                with recipe_errors():
                    sets[part] = DATASETS.build({**dataset, "lazy_init": True}).check()
            except UserError as error:
                errors.append(str(error))
    if errors:
        # Where both come from one source, a fault of the source as a whole is found twice.
        raise UserError("\n".join(dict.fromkeys("\n".join(errors).splitlines())))
    if "train" in sets and not sets["train"].has_polyps and "pseudo_labels" not in dataset_config(cfg, "train"):
        raise UserError(f"No training {sets['train'].kind} marks a polyp, so there is nothing to learn.")

    notices = [notice for data in sets.values() for notice in data.notices]
    if "val" in sets and _lacks_validation(cfg, sets):
        cfg.val_dataloader = cfg.val_evaluator = cfg.val_cfg = None
        del sets["val"]
        notices.append("No frames are held out, so this run has no validation score. --val gives it some.")
    notices += _overlaps(sets)
    notices += [f"{part}: {data.describe()}" for part, data in sets.items()]
    if "train" in sets:
        notices += polyp_free_notice(sets["train"].frames)
        if sets["train"].is_mixed:
            _use_mixed_loss(cfg)
    if announce:
        for notice in dict.fromkeys(notices):
            notify(notice)
    return sets


def _use_mixed_loss(cfg: Config) -> None:
    for head in head_configs(cfg.model):
        losses = head.get("loss_decode") or []
        for loss in losses if isinstance(losses, list | tuple) else [losses]:
            if str(loss["type"]).endswith("PartialBCELoss"):
                loss["type"] = "mmpolyp.MixedLabelLoss"


def frame_names(sets: dict[str, LabelledSet]) -> dict[str, list[str]]:
    return {part: [frame.name for frame in data.frames] for part, data in sets.items()}


def _lacks_validation(cfg: Config, sets: dict[str, LabelledSet]) -> bool:
    val_set = dataset_config(cfg, "val")
    is_training_set = "train" in sets and sets["val"].frames == sets["train"].frames
    return not sets["val"].frames or (is_training_set and val_set.get("split") == "val")


def _overlaps(sets: dict[str, LabelledSet]) -> list[str]:
    if len(sets) < 2:
        return []
    train, val = sets["train"].frames, sets["val"].frames
    patients = {frame.patient for frame in val if frame.patient} & {frame.patient for frame in train}
    if patients:
        raise UserError(
            f"Both training and validation have the patients {', '.join(sorted(patients))}, which would inflate "
            "the scores. Keep each patient on one side, or give different people different ids."
        )
    frames = [*train, *val]
    duplicates = frame_duplicates([frame.image for frame in frames], ["train"] * len(train) + ["val"] * len(val))
    return describe_duplicates(duplicates, most=3)
