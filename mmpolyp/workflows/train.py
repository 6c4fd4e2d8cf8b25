"""One segmentation run, from a recipe to a model file."""

from dataclasses import dataclass, field
from pathlib import Path

from mmengine.config import Config
from mmengine.dist import barrier, is_main_process

from mmpolyp.console import notify
from mmpolyp.engine.checkpoints import latest_checkpoint
from mmpolyp.engine.fitting import fit
from mmpolyp.engine.model_file import FILE_NAME, save_model
from mmpolyp.engine.runners import join_processes
from mmpolyp.engine.work_dir import holds_stages, occupied, record_split, refuse_overwriting
from mmpolyp.errors import UserError
from mmpolyp.seg.plain import inference_config, inference_weights
from mmpolyp.workflows.pseudo_labels import run_labeller
from mmpolyp.workflows.sources import check_data, frame_names


@dataclass
class TrainedModel:
    path: Path
    metrics: dict[str, float] = field(default_factory=dict)
    """Of the final weights on the validation set. Empty without one, or if the run had finished before."""


def train(
    cfg: Config, work_dir: Path, resume: bool = False, verbose: bool = False, announce_data: bool = True
) -> TrainedModel:
    """Check the data, train with the stock runner, and leave `work_dir/model.safetensors`."""
    refuse_overwriting(work_dir, resume)
    model_path = work_dir / FILE_NAME
    if holds_stages(work_dir):
        raise UserError(f"{work_dir} holds a run of several stages. Resume it with the command that began it.")
    if model_path.is_file() and not latest_checkpoint(work_dir):
        notify(f"The run in {work_dir} has finished, and has no checkpoint to go on from.")
        return TrainedModel(model_path)
    model_config = inference_config(cfg)
    join_processes(cfg)
    sets = check_data(cfg, announce_data)

    with occupied(work_dir):
        record_split(work_dir, frame_names(sets))
        if cfg.get("pseudo_labeller"):
            cfg = run_labeller(cfg, sets.get("train"), work_dir / "pseudo_labels")
        fitted = fit(cfg, work_dir, verbose)
        if is_main_process():
            save_model(model_path, inference_weights(fitted.weights), model_config)
        barrier()
    return TrainedModel(model_path, fitted.metrics)
