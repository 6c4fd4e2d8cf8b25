"""Self-training as the paper has it: a scribble model labels its training frames once, for a plain model."""

from pathlib import Path

from mmengine.config import Config
from mmengine.dist import is_main_process

from mmpolyp.console import notify
from mmpolyp.engine.model_file import FILE_NAME
from mmpolyp.engine.runners import join_processes
from mmpolyp.engine.work_dir import holds_run, occupied, record_split, refuse_overwriting
from mmpolyp.errors import UserError
from mmpolyp.seg.plain import head_configs, plain_model
from mmpolyp.storage import write_whole
from mmpolyp.workflows.pseudo_labels import guided, load_guide, on_pseudo_labels, write_pseudo_labels
from mmpolyp.workflows.sources import check_data, frame_names
from mmpolyp.workflows.train import TrainedModel, train

_SCRIBBLE_HOOKS = ("AffinityPropagationHook", "PredictionEnsembleHook")


def selftrain(cfg: Config, work_dir: Path, resume: bool = False, verbose: bool = False) -> TrainedModel:
    """Leaves `stage1/`, `pseudo_labels/`, `stage2/`, and the second stage's model as `model.safetensors`."""
    refuse_overwriting(work_dir, resume)
    first, pseudo_labels, second = (work_dir / name for name in ("stage1", "pseudo_labels", "stage2"))
    if holds_run(work_dir) and not holds_run(first) and not holds_run(second):
        raise UserError(f"{work_dir} holds a run of another command. Choose another --work-dir.")
    join_processes(cfg)
    sets = check_data(cfg)
    if "train" not in sets or sets["train"].kind != "scribble":
        raise UserError("Self-training starts from a recipe that trains on the scribbles of an mmpolyp data set.")

    with occupied(work_dir):
        record_split(work_dir, frame_names(sets))
        if (first / FILE_NAME).is_file():
            notify("Stage 1 of 2 has finished before.")
        else:
            notify("Stage 1 of 2: training on the scribbles")
            train(cfg, first, resume, verbose, announce_data=False)
        model = first / FILE_NAME
        write_pseudo_labels(guided(None, load_guide(model)), model.read_bytes(), sets["train"], pseudo_labels)
        notify("Stage 2 of 2: training on the pseudo-labels")
        student = train(student_recipe(cfg, pseudo_labels), second, resume, verbose, announce_data=False)
        if is_main_process():
            write_whole(work_dir / FILE_NAME, student.path.read_bytes())
    return TrainedModel(work_dir / FILE_NAME, student.metrics)


def student_recipe(cfg: Config, pseudo_labels: Path) -> Config:
    """The same network and schedule, from the same initial weights, with the dense loss and no alignment."""
    student = on_pseudo_labels(cfg, pseudo_labels)
    student.model = plain_model(student.model)
    for head in head_configs(student.model):
        losses = head.get("loss_decode")
        weight = losses.get("loss_weight", 1.0) if isinstance(losses, dict) else 1.0
        head["loss_decode"] = {"type": "mmpolyp.BCEDiceLoss", "loss_weight": weight}
    hooks = student.get("custom_hooks") or []
    student.custom_hooks = [hook for hook in hooks if not str(hook["type"]).endswith(_SCRIBBLE_HOOKS)]
    return student
