"""Refusing weights that do not fit. mmengine would log a line and train from scratch."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor, nn

from mmpolyp.engine.checkpoints import read_checkpoint, restricted
from mmpolyp.errors import UserError

_WEIGHT_SOURCES = ("init_cfg", "pretrained", "pretrained_cfg", "pretrained_cfg_overlay", "checkpoint_path")


def weights_of(checkpoint: Mapping[str, Any], prefix: str = "") -> dict[str, Tensor]:
    """A checkpoint's tensors; with `prefix`, those under it, if it has any."""
    for wrapper in ("state_dict", "model"):
        if isinstance(checkpoint.get(wrapper), Mapping):
            checkpoint = checkpoint[wrapper]
    weights = {key.removeprefix("module."): value for key, value in checkpoint.items() if isinstance(value, Tensor)}
    return {key.removeprefix(prefix): value for key, value in weights.items() if key.startswith(prefix)} or weights


def check_fit(module: nn.Module, weights: Mapping[str, Tensor], source: object, target: str, exact: bool) -> None:
    """Raise unless `weights` are those of `module`. Parts that it lacks altogether, as a classifier, may be there.

    Without `exact`, only weight matrices must match: stock backbones add norms and resize position tables.
    """
    own = module.state_dict()
    needed = [
        key
        for key, value in own.items()
        if not key.endswith("num_batches_tracked") and (exact or (value.ndim > 1 and "pos" not in key))
    ]
    parts = {key.split(".")[0] for key in own}
    misfits = {
        "missing": [key for key in needed if key not in weights],
        "of another shape": [key for key in needed if key in weights and weights[key].shape != own[key].shape],
        "with no place": [
            key
            for key, value in weights.items()
            if key not in own and key.split(".")[0] in parts and key.endswith("weight") and value.ndim > 1
            if not key.endswith("fc.weight")  # a classifier inside a part that is kept
        ],
    }
    if found := [f"{len(keys)} {fault} (such as {keys[0]})" for fault, keys in misfits.items() if keys]:
        raise UserError(f"{source} does not fit {target}. Tensors: {', '.join(found)}.")


def guard_pretrained(model: nn.Module) -> None:
    """Check each `init_cfg` of type "Pretrained" in a model, and have it load with restricted unpickling."""
    for name, module in model.named_modules():
        init_cfg = getattr(module, "init_cfg", None)
        for step in init_cfg if isinstance(init_cfg, list) else [init_cfg]:
            if step and str(step.get("type")).endswith("Pretrained"):
                source, prefix = step["checkpoint"], (step.get("prefix") or "").rstrip(".")
                weights = weights_of(read_checkpoint(source), prefix and f"{prefix}.")
                check_fit(module, weights, source, f"the {name or 'model'} ({type(module).__name__})", exact=False)
                step["checkpoint"] = restricted(source)


def without_weight_sources(node: Any) -> Any:
    """A config without what makes a model fetch other weights, which is also where its local paths are."""
    if isinstance(node, list | tuple):
        return [without_weight_sources(item) for item in node]
    if not isinstance(node, Mapping):
        return node
    kept = {key: without_weight_sources(value) for key, value in node.items() if key not in _WEIGHT_SOURCES}
    return {**kept, "pretrained": False} if "model_name" in kept else kept
