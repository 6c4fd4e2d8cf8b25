"""One segmentation run, from a recipe to a model file."""

from dataclasses import dataclass, field
from pathlib import Path

from mmengine.config import Config
from mmengine.dist import barrier, is_main_process

from mmpolyp.console import notify
from mmpolyp.deploy.zoo import find_model
from mmpolyp.engine.checkpoints import latest_checkpoint
from mmpolyp.engine.fitting import fit
from mmpolyp.engine.model_file import FILE_NAME, save_model
from mmpolyp.engine.recipes import dataset_config, is_recipe, load_recipe
from mmpolyp.engine.runners import join_processes
from mmpolyp.engine.work_dir import GUIDE_FOLDER, holds_stages, occupied, record_split, refuse_overwriting
from mmpolyp.errors import UserError
from mmpolyp.seg.plain import inference_config, inference_weights
from mmpolyp.workflows.fine_tuning import start_from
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
        if cfg.get("pseudo_labeller") or cfg.get("guide"):
            if "train" not in sets or sets["train"].kind != "scribble":
                raise UserError("A pseudo_labeller or guide needs a recipe that trains on an mmpolyp set's scribbles.")
            cfg = run_labeller(cfg, sets["train"], work_dir / "pseudo_labels", _guide(cfg, work_dir, verbose))
        fitted = fit(cfg, work_dir, verbose)
        if is_main_process():
            save_model(model_path, inference_weights(fitted.weights), model_config)
        barrier()
    return TrainedModel(model_path, fitted.metrics)


def _guide(cfg: Config, work_dir: Path, verbose: bool) -> Path | None:
    """The model file of the recipe's `guide`. If that is a recipe too, it is trained first."""
    if not (guide := cfg.get("guide")):
        return None
    if not is_recipe(guide):
        return find_model(guide)
    folder = work_dir / GUIDE_FOLDER
    if not (folder / FILE_NAME).is_file():
        notify(f"First training the guide, {guide}")
        train(guide_recipe(cfg), folder, resume=True, verbose=verbose, announce_data=False)
    return folder / FILE_NAME


def guide_recipe(cfg: Config) -> Config:
    """The guide's own network and schedule, on this run's data, seed and backbone file. It is never the longer run."""
    guide = load_recipe(cfg.guide, cfg.get("guide_options", ()))
    for part in ("train", "val"):
        if source := dataset_config(cfg, part):
            guide[f"{part}_dataloader"].dataset = {**source, "pipeline": dataset_config(guide, part)["pipeline"]}
        else:
            guide.val_dataloader = guide.val_evaluator = guide.val_cfg = None
    guide.update({key: cfg[key] for key in ("randomness", "launcher") if key in cfg})
    if cfg.get("init"):
        start_from(guide, cfg.init)
    elif (backbone := cfg.model.backbone).get("model_name") == guide.model.backbone.get("model_name", ""):
        guide.model.backbone.pretrained = backbone.get("pretrained", True)
    if "max_iters" in guide.train_cfg and "max_iters" in cfg.train_cfg:
        guide.train_cfg.max_iters = min(guide.train_cfg.max_iters, cfg.train_cfg.max_iters)
    return guide
