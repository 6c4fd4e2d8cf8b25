"""The commands that take a recipe: demo, train, selftrain and config."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mmengine.config import Config

    from mmpolyp.workflows.train import TrainedModel

_RECIPE_HELP = (
    "a config file, or a shipped recipe: scribblepolyp (for a GPU), scribblepolyp_cpu, scribblepolyp_sunseg, "
    "or the baselines sanet_dense and sanet_partial_bce, each also with _cpu or _sunseg"
)


def add_commands(commands: argparse._SubParsersAction) -> None:
    demo = add_command(commands, "demo", "train and score on simulated frames, with no download")
    demo.add_argument("--out", type=Path, metavar="DIR", help="a new or empty folder (default: mmpolyp-demo)")
    add_cfg_options(demo)
    demo.set_defaults(run=_demo)

    for name, run, summary in (
        ("train", _train, "train a model, and leave it as DIR/model.safetensors"),
        ("selftrain", _selftrain, "train on scribbles, then train a plain model on that model's masks"),
    ):
        parser = add_command(commands, name, summary)
        parser.add_argument("recipe", metavar="RECIPE", help=_RECIPE_HELP)
        parser.add_argument("--work-dir", type=Path, required=True, metavar="DIR", help="where the run is kept")
        add_training_options(parser)
        parser.add_argument("--verbose", action="store_true", help="show mmengine's whole log")
        parser.set_defaults(run=run)

    config = add_command(commands, "config", "print a recipe as one editable file")
    config.add_argument("recipe", metavar="RECIPE", help=_RECIPE_HELP)
    add_cfg_options(config)
    config.set_defaults(run=_config)


def add_command(commands: argparse._SubParsersAction, name: str, summary: str) -> argparse.ArgumentParser:
    return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")


def add_cfg_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="override settings of the recipe, as in train_dataloader.batch_size=4",
    )


def add_scribble_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--scribble-encoding",
        metavar="ENCODING",
        help="sunseg (0/127/255), mmseg (255/0/1), or values as in unlabelled=0,background=2,polyp=1 "
        "(default: inferred from the whole set)",
    )


def add_training_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data", type=Path, help="a folder with images/ and scribbles/ or masks/, a CSV manifest, or SUN-SEG"
    )
    validation = parser.add_mutually_exclusive_group()
    validation.add_argument("--val", type=Path, metavar="DATA", help="validation frames, with masks or scribbles")
    validation.add_argument(
        "--holdout",
        type=float,
        metavar="SHARE",
        help="the share of patients that validate when the data has no val split (default: 0.1)",
    )
    add_scribble_encoding(parser)
    parser.add_argument("--resume", action="store_true", help="go on from the last checkpoint in the work folder")
    add_cfg_options(parser)


def recipe_with_data(recipe: str, args: argparse.Namespace) -> Config:
    from mmpolyp.engine.recipes import load_recipe
    from mmpolyp.workflows.sources import use_data

    cfg = load_recipe(recipe, args.cfg_options)
    use_data(cfg, args.data, args.val, args.holdout, args.scribble_encoding)
    return cfg


def print_metrics(metrics: dict[str, float]) -> None:
    from mmpolyp.console import is_first_process

    for key, value in metrics.items():
        if is_first_process() and not key.endswith(("_low", "_high")):
            low, high = metrics.get(f"{key}_low"), metrics.get(f"{key}_high")
            print(f"{key:<24} {value:.4f}" + ("" if low is None else f"  [{low:.4f}, {high:.4f}]"))


def print_trained(model: TrainedModel) -> None:
    from mmpolyp.console import is_first_process

    if is_first_process():
        print(f"Model: {model.path}")
        if model.metrics:
            print("Validation, with 95% intervals:")
    print_metrics(model.metrics)


def _demo(args: argparse.Namespace) -> None:
    from mmpolyp.evaluation.scores import format_scores
    from mmpolyp.workflows.demo import run_demo

    out, scores = run_demo(args.out, args.cfg_options)
    print(f"Trained from scribbles and scored on simulated frames:\n{format_scores(scores)}")
    print(f"Look at {out / 'overview.png'} and {out / 'overlays'}")


def _train(args: argparse.Namespace) -> None:
    from mmpolyp.workflows.train import train

    print_trained(train(recipe_with_data(args.recipe, args), args.work_dir, args.resume, args.verbose))


def _selftrain(args: argparse.Namespace) -> None:
    from mmpolyp.workflows.selftrain import selftrain

    print_trained(selftrain(recipe_with_data(args.recipe, args), args.work_dir, args.resume, args.verbose))


def _config(args: argparse.Namespace) -> None:
    from mmpolyp.engine.recipes import load_recipe

    print(load_recipe(args.recipe, args.cfg_options).pretty_text, end="")
