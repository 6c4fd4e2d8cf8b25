"""Teacher, baseline and student, each trained in turn and calibrated on lesions that none of them saw."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from mmengine.config import Config
from mmengine.dist import barrier, is_main_process

from mmpolyp.cls.stages import STAGES, inference_config, inference_weights, positive_class, stage_recipe
from mmpolyp.console import notify
from mmpolyp.data.folds import calibration_part, without
from mmpolyp.data.lesion_sets import LesionSet, checked_lesions
from mmpolyp.data.lesions import Lesion
from mmpolyp.deploy.classifier import Classifier
from mmpolyp.deploy.loading import StoredModel
from mmpolyp.engine.fitting import fit
from mmpolyp.engine.model_file import FILE_NAME, save_model
from mmpolyp.engine.recipes import dataset_config, is_classification
from mmpolyp.engine.runners import join_processes
from mmpolyp.engine.work_dir import occupied, record_split, refuse_overwriting
from mmpolyp.errors import UserError
from mmpolyp.ops.calibration import fit_temperature
from mmpolyp.storage import write_whole


def check_lesions(cfg: Config, min_groups: int) -> LesionSet:
    dataset = dataset_config(cfg, "train")
    if not is_classification(cfg) or not str(dataset.get("type")).endswith("PairedDataset"):
        raise UserError("This needs a classification recipe on a PairedDataset, such as wl_distill or wl_distill_cpu.")
    data = checked_lesions(Path(dataset["data_root"]), dataset.get("classes"), min_groups=min_groups)
    notices = [*data.notices, data.describe()]
    if not data.lesions[0].patient:
        notices.append("The data names no patients, so splits keep lesions whole and no more.")
    if not positive_class(cfg, data.classes):
        notices.append("No class is positive, so AUC and accuracy are the only scores. --positive-class names one.")
    for notice in notices:
        notify(notice)
    return data


def seed_of(cfg: Config) -> int:
    return cfg.get("randomness", {}).get("seed") or 0


@dataclass
class Distillation:
    """The stages of one work folder."""

    cfg: Config
    work_dir: Path
    lesions: Sequence[Lesion]
    """All that the stages may see."""
    classes: Sequence[str]
    verbose: bool = False

    def train(self, stages: Sequence[str] = tuple(STAGES), title: str = "") -> None:
        """Leaves `STAGE/model.safetensors`. A stage that has one is not trained again."""
        calibration = calibration_part(self.lesions, self.cfg.get("calibration_share", 0.1), seed_of(self.cfg))
        parts = {"train": without(self.lesions, calibration), "calibration": calibration}
        record_split(self.work_dir, {part: sorted(each.name for each in held) for part, held in parts.items()})
        for stage in stages:
            is_finished = self.model_path(stage).is_file()
            notify(f"{title}{stage}{' has finished before.' if is_finished else ': training'}".capitalize())
            if not is_finished:
                self._train_stage(stage, calibration)

    def model_path(self, stage: str) -> Path:
        return self.work_dir / stage / FILE_NAME

    def _train_stage(self, stage: str, calibration: Sequence[Lesion]) -> None:
        if stage == "student" and not all(self.model_path(name).is_file() for name in ("teacher", "baseline")):
            raise UserError(f"The student needs the teacher and the baseline. Train those in {self.work_dir} first.")
        config = inference_config(self.cfg, stage, self.classes)
        recipe = stage_recipe(self.cfg, stage, self.work_dir, self.classes)
        weights = inference_weights(fit(recipe, self.work_dir / stage, self.verbose).weights)
        if is_main_process():
            stored = StoredModel(self.model_path(stage), weights, config)
            config["temperature"] = _temperature(stored, calibration)
            save_model(stored.path, weights, config)
        barrier()


def _temperature(stored: StoredModel, lesions: Sequence[Lesion]) -> float | None:
    predictions = Classifier(stored).predict_lesions(lesions)
    if len(set(predictions.labels)) < 2:
        notify("Too few lesions are held out to calibrate this model's probabilities.")
        return None
    return fit_temperature(torch.tensor(predictions.probabilities).log(), torch.tensor(predictions.labels))


def distill(cfg: Config, work_dir: Path, resume: bool = False, verbose: bool = False, stage: str | None = None) -> Path:
    """The model file: the student's, as `work_dir/model.safetensors`, unless `stage` asks for an earlier one alone."""
    refuse_overwriting(work_dir / stage if stage else work_dir, resume)
    join_processes(cfg)
    data = check_lesions(cfg, min_groups=2)
    run = Distillation(cfg, work_dir, data.lesions, data.classes, verbose)
    with occupied(work_dir):
        run.train([stage] if stage else tuple(STAGES))
        if stage and stage != "student":
            return run.model_path(stage)
        if is_main_process():
            write_whole(work_dir / FILE_NAME, run.model_path("student").read_bytes())
    return work_dir / FILE_NAME
