"""The commands that give scores: test and score."""

import argparse
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmpolyp.cli.options import (
    add_command,
    add_model,
    add_no_images,
    add_run_options,
    add_scribble_encoding,
    run_options,
)
from mmpolyp.errors import UserError


def add_commands(commands: argparse._SubParsersAction) -> None:
    test = add_command(commands, "test", "score a segmenter or a classifier on labelled frames, and write report.html")
    add_model(test)
    test.add_argument(
        "--data", type=Path, required=True, help="a folder, a CSV manifest or SUN-SEG; a pairs CSV or CPC-Paired"
    )
    test.add_argument("--compare", metavar="MODEL", help="a second model, set beside the first in the report")
    test.add_argument(
        "--out", type=Path, default=Path(), metavar="DIR", help="for report.html (default: here); none is replaced"
    )
    add_no_images(test)
    test.add_argument("--no-report", action="store_true", help="print the scores, and write nothing")
    _add_score_options(test)
    add_scribble_encoding(test)
    add_run_options(test)
    test.set_defaults(run=_test)

    score = add_command(commands, "score", "score any tool's masks or probability maps")
    score.add_argument("predictions", type=Path, metavar="PREDICTIONS", help="a folder of 8-bit maps or masks")
    score.add_argument("masks", type=Path, metavar="MASKS", help="a folder of true masks, or a data set")
    _add_score_options(score)
    score.add_argument("--structure", action="store_true", help="add the S-, E- and weighted F-measures, and HD95")
    score.set_defaults(run=_score)


def _add_score_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--protocol",
        choices=("image", "pranet", "pooled", "vps"),
        default="image",
        help="mean over images at 0.5 (default), PraNet's mean over thresholds, summed counts, or SUN-SEG's by clip",
    )
    parser.add_argument("--split", default="test", help="the part of a data set that has parts (default: test)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _test(args: argparse.Namespace) -> None:
    from mmpolyp.deploy.opening import task_of
    from mmpolyp.deploy.trials import run_trial
    from mmpolyp.deploy.zoo import BUNDLED, find_model
    from mmpolyp.evaluation.diagnosis_text import format_diagnosis
    from mmpolyp.evaluation.scores import format_scores

    given = [args.model or BUNDLED, *([args.compare] if args.compare else [])]
    paths = dict(zip(_titles(given), map(find_model, [args.model, *given[1:]]), strict=True))
    if args.compare and len(set(map(task_of, paths.values()))) > 1:
        raise UserError("--compare takes two segmenters or two classifiers.")
    settings = (args.data, run_options(args), args.split, args.protocol, args.scribble_encoding)
    trials = {title: run_trial(path, *settings) for title, path in paths.items()}
    scores, *others = (trial.scores for trial in trials.values())
    if others and others[0].get("classes") != scores.get("classes"):
        raise UserError("--compare takes two classifiers of the same classes.")
    text = format_diagnosis({"model": scores}, "model") if "classes" in scores else format_scores(scores)
    print(json.dumps(scores) if args.json else text, flush=True)
    if not args.no_report:
        _report(trials, paths, "classes" in scores, args)


def _titles(models: Sequence[str]) -> list[str]:
    """Their last parts alone, since a report is passed on."""
    paths = [Path(model).absolute() for model in models]
    titles = [(path.parent if path.name == "model.safetensors" else path).name for path in paths]
    return titles if len(set(titles)) == len(titles) else [f"{titles[0]} (1)", f"{titles[1]} (2)"]


def _report(trials: dict[str, Any], paths: dict[str, Path], are_classifiers: bool, args: argparse.Namespace) -> None:
    from mmpolyp.console import notify
    from mmpolyp.evaluation.report import classifiers, segmenters
    from mmpolyp.storage import unused_path

    report = unused_path(args.out / "report.html")
    runs = {title: path.parent for title, path in paths.items() if path.name == "model.safetensors"}
    (classifiers if are_classifiers else segmenters).write_report(report, trials, runs, not args.no_images)
    notify(f"Report: {report}" + ("" if args.no_images else ", which holds patient images"))


def _score(args: argparse.Namespace) -> None:
    from mmpolyp.evaluation.maps import score_maps
    from mmpolyp.evaluation.scores import format_scores

    scores = score_maps(args.predictions, args.masks, args.protocol, args.split, args.structure)
    print(json.dumps(scores) if args.json else format_scores(scores))
