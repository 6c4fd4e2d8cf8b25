"""Cross-validation of a distillation recipe. No stage of a fold sees the lesions that the fold scores."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from mmengine.config import Config
from mmengine.dist import barrier, is_main_process

from mmpolyp.cls.stages import STAGES, positive_class
from mmpolyp.data.folds import saved_folds, without
from mmpolyp.data.lesions import Lesion, views_of
from mmpolyp.data.tables import write_rows
from mmpolyp.deploy.classifier import Classifier
from mmpolyp.deploy.feature_maps import draw_alignment
from mmpolyp.deploy.loading import StoredModel
from mmpolyp.engine.runners import join_processes
from mmpolyp.engine.work_dir import holds_run, occupied, refuse_overwriting
from mmpolyp.errors import UserError
from mmpolyp.evaluation.diagnosis import Predictions, Scores, paired_difference, point_scores
from mmpolyp.evaluation.figures import draw_confusion, draw_roc
from mmpolyp.evaluation.report.classifiers import write_report
from mmpolyp.evaluation.trial import ClassifierTrial
from mmpolyp.storage import write_versioned_json, write_whole
from mmpolyp.workflows.distill import Distillation, check_lesions, seed_of

FOLDS_FILE, SUMMARY_FILE = "folds.json", "summary.json"
SUMMARY_FORMAT_VERSION = 1


def crossval(
    cfg: Config, work_dir: Path, resume: bool = False, verbose: bool = False, images: bool = True
) -> Scores | None:
    """The summary, in the first process. Leaves it in `work_dir`, with predictions, pictures and each fold's models."""
    refuse_overwriting(work_dir, resume)
    if holds_run(work_dir) and not (work_dir / FOLDS_FILE).is_file():
        raise UserError(f"{work_dir} holds a run of another command. Choose another --work-dir.")
    count = cfg.get("folds", 5)
    if count < 2:
        raise UserError(f"Cross-validation needs 2 folds or more, not {count}.")
    join_processes(cfg)
    data = check_lesions(cfg, min_groups=count)

    with occupied(work_dir):
        folds = saved_folds(work_dir / FOLDS_FILE, data.lesions, count, seed_of(cfg))
        barrier()
        runs = [
            Distillation(cfg, work_dir / f"fold{number}", without(data.lesions, fold), data.classes, verbose)
            for number, fold in enumerate(folds, start=1)
        ]
        for number, run in enumerate(runs, start=1):
            run.train(title=f"Fold {number} of {count}, ")
            if is_main_process():
                for checkpoint in run.work_dir.glob("*/*.pth"):  # gigabytes a fold, and its models are saved
                    checkpoint.unlink()
        return _report(runs, folds, positive_class(cfg, data.classes), work_dir, images) if is_main_process() else None


def _report(
    runs: Sequence[Distillation], folds: Sequence[list[Lesion]], positive: str | None, out: Path, images: bool
) -> Scores:
    by_fold: dict[str, list[Predictions]] = {stage: [] for stage in STAGES}
    for run, fold in zip(runs, folds, strict=True):
        models = {stage: Classifier(StoredModel.read(run.model_path(stage))) for stage in STAGES}
        for stage, model in models.items():
            by_fold[stage].append(model.predict_lesions(fold))
        if images and run is runs[0]:
            draw_alignment(out / "features.png", fold, **models)

    pooled = {stage: _pooled(parts) for stage, parts in by_fold.items()}
    trials = {
        stage: ClassifierTrial(
            pooled[stage], [view for fold in folds for _, view in views_of(fold, modality)], positive
        )
        for stage, modality in reversed(STAGES.items())
    }
    summary = {
        stage: {**trials[stage].scores, "folds": [point_scores(part, positive) for part in by_fold[stage]]}
        for stage in STAGES
    }
    _write_predictions(out / "predictions.csv", folds, by_fold)
    write_whole(out / "roc.png", draw_roc(pooled, positive))
    write_whole(out / "confusion.png", draw_confusion(summary))
    write_report(out / "report.html", trials, {"fold 1": runs[0].work_dir}, images)
    summary["student_minus_baseline"] = paired_difference(pooled["student"], pooled["baseline"], positive)
    write_versioned_json(out / SUMMARY_FILE, SUMMARY_FORMAT_VERSION, summary)
    return summary


def _pooled(parts: Sequence[Predictions]) -> Predictions:
    lesions = [lesion for part in parts for lesion in part.lesions]
    return Predictions(parts[0].classes, lesions, np.concatenate([part.probabilities for part in parts]))


def _write_predictions(path: Path, folds: Sequence[list[Lesion]], by_fold: dict[str, list[Predictions]]) -> None:
    classes = by_fold["student"][0].classes
    header = ["model", "fold", "patient", "lesion", "image", "label", "predicted", *(f"p_{name}" for name in classes)]
    rows = [
        [stage, number, lesion.patient, lesion.name, view.name, lesion.label, classes[row.argmax()], *row.tolist()]
        for stage, parts in by_fold.items()
        for number, (fold, part) in enumerate(zip(folds, parts, strict=True), start=1)
        for (lesion, view), row in zip(views_of(fold, STAGES[stage]), part.probabilities, strict=True)
    ]
    write_rows(path, [header, *rows])
