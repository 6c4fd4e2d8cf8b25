"""Recipes: config files, shipped or the user's own."""

import argparse
import difflib
from collections.abc import Iterator, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from mmengine.config import Config, DictAction
from mmengine.utils import digit_version

from mmpolyp.errors import UserError

_PACKAGE = Path(__file__).resolve().parents[1]
# An installed package holds the recipes; a checkout has them beside the package.
RECIPE_FOLDER = _PACKAGE / "configs" if (_PACKAGE / "configs").is_dir() else _PACKAGE.parent / "configs"


def recipe_names() -> list[str]:
    return sorted(path.stem for path in RECIPE_FOLDER.glob("*.py"))


def is_recipe(name: str) -> bool:
    return name.endswith(".py") or name in recipe_names()


def load_recipe(recipe: str | Path, options: Sequence[str] = ()) -> Config:
    """A config file, or a shipped recipe by name, with `KEY=VALUE` options applied."""
    path = Path(recipe) if Path(recipe).is_file() else _shipped(str(recipe))
    if malformed := [option for option in options if "=" not in option]:
        raise UserError(f"--cfg-options takes KEY=VALUE, not {malformed[0]!r}.")
    try:
        cfg = Config.fromfile(path)
        parsed = argparse.Namespace()
        DictAction([], "options")(None, parsed, options)
        cfg.merge_from_dict(parsed.options)
    except Exception as error:  # a config is the user's Python, and can raise anything
        raise UserError(f"The recipe {recipe} cannot be loaded: {type(error).__name__}: {error}") from error
    if "model" not in cfg:
        raise UserError(f"{recipe} is no recipe: it defines no `model`.")
    if digit_version(version("torch")) < digit_version("2.4"):  # the original OpenMMLab's cannot fuse on a CPU
        (cfg.get("optim_wrapper") or {}).get("optimizer", {}).pop("fused", None)
    return cfg


def _shipped(name: str) -> Path:
    names = recipe_names()
    if name.removesuffix(".py") in names:
        return RECIPE_FOLDER / f"{name.removesuffix('.py')}.py"
    near = difflib.get_close_matches(Path(name).stem, names, n=1)
    hint = f" Did you mean {near[0]}?" if near else ""
    raise UserError(f"{name} is neither a config file nor a recipe.{hint} The recipes: {', '.join(names)}.")


def is_classification(cfg: Config) -> bool:
    return cfg.get("default_scope") == "mmpretrain"


def dataset_config(cfg: Config, part: str) -> dict[str, Any]:
    """The "train", "val" or "test" data set's config, inside any wrappers. Empty if there is none."""
    dataset = (cfg.get(f"{part}_dataloader") or {}).get("dataset", {})
    while "dataset" in dataset:
        dataset = dataset["dataset"]
    return dataset


def pipeline_steps(pipeline: Sequence[dict[str, Any]] | None) -> Iterator[dict[str, Any]]:
    """With those that stand inside another, as in `Cached`."""
    for step in pipeline or ():
        yield step
        yield from pipeline_steps(step.get("transforms"))


def preprocessing_steps(recipe: Mapping[str, Any]) -> list[dict[str, Any]]:
    """What lies between loading and packing."""
    steps = scoring_pipeline(recipe)
    return [step for step in steps if not str(step["type"]).split(".")[-1].startswith(("Load", "Pack"))]


def scoring_pipeline(recipe: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Validation's comes first, so that a model predicts as it was scored."""
    datasets = [(recipe.get(f"{part}_dataloader") or {}).get("dataset", {}) for part in ("val", "test")]
    pipeline = next(filter(None, [*(each.get("pipeline") for each in datasets), recipe.get("test_pipeline")]), None)
    if pipeline is None:
        raise UserError("The recipe needs a `test_pipeline` or a `val_dataloader`, to say how to resize frames.")
    return pipeline
