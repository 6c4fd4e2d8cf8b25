"""The commands that take a recipe: demo, train, selftrain, crossval and config."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from mmpolyp.cli.options import add_cfg_options, add_command, add_no_images, add_scribble_encoding
from mmpolyp.errors import UserError

if TYPE_CHECKING:
    from mmengine.config import Config

_RECIPE_HELP = (
    "a config file, or a shipped recipe. To segment, we recommend scribblepolyp_plus, or scribblepolyp_plus_cpu for "
    "20 minutes on two cores. The paper's scribblepolyp, and its baselines sanet_dense and sanet_partial_bce, each "
    "also come with _cpu or _sunseg. "
    "To classify: wl_distill (for a GPU), wl_distill_cpu, wl_distill_cpcpaired"
)


def add_commands(commands: argparse._SubParsersAction) -> None:
    demo = add_command(commands, "demo", "train and score on simulated frames, with no download")
    demo.add_argument("--out", type=Path, metavar="DIR", help="a new or empty folder (default: mmpolyp-demo)")
    add_cfg_options(demo)
    demo.set_defaults(run=_demo)

    for name, run, summary in (
        ("train", _train, "train a model, and leave it as DIR/model.safetensors"),
        ("selftrain", _selftrain, "train on scribbles, then train a plain model on that model's masks"),
        ("crossval", _crossval, "score a classifier's teacher, baseline and student over five folds"),
    ):
        parser = add_command(commands, name, summary)
        parser.add_argument("recipe", metavar="RECIPE", help=_RECIPE_HELP)
        parser.add_argument("--work-dir", type=Path, required=True, metavar="DIR", help="where the run is kept")
        parser.add_argument("--verbose", action="store_true", help="show mmengine's whole log")
        add_training_options(parser, name)
        parser.set_defaults(run=run)

    config = add_command(commands, "config", "print a recipe as one editable file")
    config.add_argument("recipe", metavar="RECIPE", help=_RECIPE_HELP)
    add_cfg_options(config)
    config.set_defaults(run=_config)


def add_training_options(parser: argparse.ArgumentParser, command: str = "train") -> None:
    parser.add_argument(
        "--data",
        type=Path,
        help="a folder with images/ and scribbles/ or masks/, a CSV manifest or SUN-SEG; a pairs CSV or CPC-Paired",
    )
    parser.add_argument("--resume", action="store_true", help="go on from the last checkpoint in the work folder")
    add_cfg_options(parser)
    parser.set_defaults(
        val=None, holdout=None, scribble_encoding=None, positive_class=None, folds=None, stage=None, init=None
    )
    if command != "crossval":
        parser.add_argument("--init", metavar="MODEL", help="fine-tune a model, such as polyp_small, by this recipe")
        segmentation = parser.add_argument_group("segmentation")
        validation = segmentation.add_mutually_exclusive_group()
        validation.add_argument("--val", type=Path, metavar="DATA", help="validation frames, with masks or scribbles")
        validation.add_argument(
            "--holdout",
            type=float,
            metavar="SHARE",
            help="the share of patients that validate when the data has no val split (default: 0.1)",
        )
        add_scribble_encoding(segmentation)
    if command != "selftrain":
        classification = parser.add_argument_group("classification")
        classification.add_argument(
            "--positive-class", metavar="LABEL", help="for sensitivity and the like (default: adenoma or neoplastic)"
        )
    if command == "train":
        classification.add_argument("--stage", choices=("teacher", "baseline", "student"), help="train this one alone")
    if command == "crossval":
        classification.add_argument("--folds", type=int, metavar="COUNT", help="default: 5")
        add_no_images(classification)


def recipe_with_data(recipe: str, args: argparse.Namespace) -> Config:
    from mmpolyp.engine.recipes import dataset_config, is_classification, load_recipe

    cfg = load_recipe(recipe, args.cfg_options)
    foreign = ("val", "holdout", "scribble_encoding") if is_classification(cfg) else ("positive_class", "stage")
    if given := [name for name in foreign if getattr(args, name) is not None]:
        hint = " Score a classifier with `mmpolyp crossval` or `mmpolyp test`." if given[0] == "val" else ""
        raise UserError(f"--{given[0].replace('_', '-')} does not apply to the task of {recipe}.{hint}")
    if is_classification(cfg):
        cfg.update({name: value for name in ("positive_class", "folds") if (value := getattr(args, name)) is not None})
        if args.data:
            dataset_config(cfg, "train")["data_root"] = str(args.data)
    else:
        from mmpolyp.workflows.sources import use_data

        use_data(cfg, args.data, args.val, args.holdout, args.scribble_encoding)
    if args.init:
        from mmpolyp.workflows.fine_tuning import start_from

        start_from(cfg, args.init)
    return cfg


def train_and_print(cfg: Config, work_dir: Path, args: argparse.Namespace, verbose: bool) -> None:
    from mmpolyp.engine.recipes import is_classification

    if is_classification(cfg):
        from mmpolyp.workflows.distill import distill

        _print_trained(distill(cfg, work_dir, args.resume, verbose, args.stage), {})
    else:
        from mmpolyp.workflows.train import train

        model = train(cfg, work_dir, args.resume, verbose)
        _print_trained(model.path, model.metrics)


def print_metrics(metrics: dict[str, float]) -> None:
    from mmpolyp.console import is_first_process

    for key, value in metrics.items():
        if is_first_process() and not key.endswith(("_low", "_high")):
            low, high = metrics.get(f"{key}_low"), metrics.get(f"{key}_high")
            print(f"{key:<24} {value:.4f}" + ("" if low is None else f"  [{low:.4f}, {high:.4f}]"))


def _print_trained(path: Path, metrics: dict[str, float]) -> None:
    from mmpolyp.console import is_first_process

    if is_first_process():
        print(f"Model: {path}" + ("\nValidation, with 95% intervals:" if metrics else ""))
    print_metrics(metrics)


def _demo(args: argparse.Namespace) -> None:
    from mmpolyp.evaluation.scores import format_scores
    from mmpolyp.workflows.demo import run_demo

    out, scores = run_demo(args.out, args.cfg_options)
    print(f"Trained from scribbles and scored on simulated frames:\n{format_scores(scores)}")
    print(f"Look at {out / 'overview.png'} and {out / 'overlays'}")


def _train(args: argparse.Namespace) -> None:
    train_and_print(recipe_with_data(args.recipe, args), args.work_dir, args, args.verbose)


def _selftrain(args: argparse.Namespace) -> None:
    from mmpolyp.workflows.selftrain import selftrain

    model = selftrain(recipe_with_data(args.recipe, args), args.work_dir, args.resume, args.verbose)
    _print_trained(model.path, model.metrics)


def _crossval(args: argparse.Namespace) -> None:
    from mmpolyp.evaluation.diagnosis_text import format_diagnosis
    from mmpolyp.workflows.crossval import crossval

    if summary := crossval(
        recipe_with_data(args.recipe, args), args.work_dir, args.resume, args.verbose, not args.no_images
    ):
        difference = summary.pop("student_minus_baseline")
        print(format_diagnosis(summary, "student", difference))
        print(f"\nIn {args.work_dir}: report.html, summary.json, predictions.csv and the pictures")


def _config(args: argparse.Namespace) -> None:
    from mmpolyp.engine.recipes import load_recipe

    print(load_recipe(args.recipe, args.cfg_options).pretty_text, end="")
