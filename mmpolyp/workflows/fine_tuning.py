"""Starting a recipe from a trained model."""

from mmengine.config import Config

from mmpolyp.deploy.loading import StoredModel
from mmpolyp.deploy.zoo import find_model
from mmpolyp.engine.recipes import dataset_config, is_classification, pipeline_steps
from mmpolyp.errors import UserError

_LEARNING_KEYS = ("loss", "loss_decode", "sampler")


def start_from(cfg: Config, model: str) -> None:
    """The network, its input size and its weights become the model's. Losses, augmentation and schedule stay."""
    stored = StoredModel.read(find_model(model))
    if (stored.config.get("task") == "classification") != is_classification(cfg):
        raise UserError(f"{model} is a model of another task than the recipe's.")
    network = stored.config["model"]
    for part in ("backbone", "neck", "decode_head", "auxiliary_head", "head"):
        learning = {key: value for key, value in (cfg.model.pop(part, None) or {}).items() if key in _LEARNING_KEYS}
        if network.get(part):
            cfg.model[part] = {**network[part], **learning}
    cfg.model.data_preprocessor.update(
        {key: value for key, value in (network.get("data_preprocessor") or {}).items() if key != "type"}
    )
    sizes = [step["size"] for step in stored.config["preprocessing"] if step["type"] == "mmpolyp.ResizeFrame"]
    pipelines = [dataset_config(cfg, part).get("pipeline") for part in ("train", "val", "test")]
    for step in (step for pipeline in (*pipelines, cfg.get("test_pipeline")) for step in pipeline_steps(pipeline)):
        if step["type"] == "mmpolyp.ResizeFrame" and sizes:
            step["size"] = sizes[0]
        elif step["type"] == "mmpolyp.LoadFrame" and stored.config.get("crop_to_view"):
            step["crop_to_view"] = True
    cfg.init = str(stored.path)
    if cfg.get("guide") and cfg.get("pseudo_labeller"):
        cfg.guide = cfg.init  # it knows polyps already, so no guide need be trained
    cfg.default_hooks.initial_weights = {"type": "mmpolyp.InitialWeightsHook", "path": cfg.init}
