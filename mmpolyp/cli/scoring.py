"""The commands that use a model or its output: test, predict, score and export."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mmpolyp.cli.options import add_command, add_scribble_encoding
from mmpolyp.errors import UserError, raise_problems

if TYPE_CHECKING:
    from mmpolyp.deploy.interfaces import BaseClassifier, RunOptions


def add_commands(commands: argparse._SubParsersAction) -> None:
    test = add_command(commands, "test", "score a segmenter or a classifier on labelled frames")
    _add_model_options(test, required=True)
    test.add_argument(
        "--data", type=Path, required=True, help="a folder, a CSV manifest or SUN-SEG; a pairs CSV or CPC-Paired"
    )
    _add_score_options(test)
    add_scribble_encoding(test)
    test.set_defaults(run=_test)

    predict = add_command(commands, "predict", "outline or classify the polyps of an image or a folder")
    predict.add_argument("input", type=Path, metavar="INPUT", help="an image, or a folder of them at any depth")
    _add_model_options(predict, required=False)
    predict.add_argument("--classifier", type=Path, metavar="MODEL", help="classify each polyp that --model outlines")
    predict.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="gets results.jsonl, masks/ and overlays/"
    )
    predict.add_argument("--probabilities", action="store_true", help="also write 8-bit maps to probabilities/")
    predict.add_argument("--overwrite", action="store_true", help="replace results that are in DIR already")
    predict.set_defaults(run=_predict)

    score = add_command(commands, "score", "score any tool's masks or probability maps")
    score.add_argument("predictions", type=Path, metavar="PREDICTIONS", help="a folder of 8-bit maps or masks")
    score.add_argument("masks", type=Path, metavar="MASKS", help="a folder of true masks, or a data set")
    _add_score_options(score)
    score.add_argument("--structure", action="store_true", help="add the S-, E- and weighted F-measures, and HD95")
    score.set_defaults(run=_score)

    export = add_command(commands, "export", "write a model as ONNX, or as a checkpoint and config for stock loaders")
    export.add_argument("--model", type=Path, required=True, help="a model.safetensors, or its work folder")
    export.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new FILE.onnx or FILE.pth")
    export.set_defaults(run=_export)


def _add_model_options(parser: argparse.ArgumentParser, required: bool) -> None:
    parser.add_argument(
        "--model", type=Path, required=required, help="a model.safetensors, its work folder, or an .onnx"
    )
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    parser.add_argument(
        "--probability-correction", action="store_true", help="sharpen probabilities as SANet does; masks stay"
    )
    parser.add_argument("--fp32", action="store_true", help="use no bfloat16, even where it is faster")
    parser.add_argument(
        "--runtime", choices=("torch", "openvino", "onnxruntime"), help="the back end (default: the fastest installed)"
    )


def _run_options(args: argparse.Namespace, frames: int = 1) -> RunOptions:
    from mmpolyp.deploy.interfaces import RunOptions

    return RunOptions(args.device, args.probability_correction, args.fp32, args.runtime, frames)


def _add_score_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--protocol",
        choices=("image", "pranet", "pooled", "vps"),
        default="image",
        help="mean over images at 0.5 (default), PraNet's mean over thresholds, summed counts, or SUN-SEG's by clip",
    )
    parser.add_argument("--split", default="test", help="the part of a data set that has parts (default: test)")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _print_scores(scores: dict[str, Any], as_json: bool) -> None:
    from mmpolyp.evaluation.scores import format_scores

    print(json.dumps(scores) if as_json else format_scores(scores))


def _test(args: argparse.Namespace) -> None:
    from mmpolyp.deploy.opening import open_model

    model = open_model(args.model, _run_options(args))
    if model.task == "classification":
        _test_classifier(model, args)
    else:
        _test_segmenter(args)


def _test_segmenter(args: argparse.Namespace) -> None:
    from mmpolyp.console import notify
    from mmpolyp.data.layouts import list_frames
    from mmpolyp.data.sets import checked_set
    from mmpolyp.deploy.batch import score_model
    from mmpolyp.deploy.opening import open_model

    data = checked_set(list_frames(args.data, args.split), "auto", args.split, 0, args.scribble_encoding)
    for notice in data.notices:
        notify(notice)
    options = _run_options(args, len(data.frames))
    segmenter: Any = open_model(args.model, options)  # again, as the number of frames decides how
    _print_scores(score_model(segmenter, data, args.protocol, options.streams), args.json)


def _test_classifier(classifier: BaseClassifier, args: argparse.Namespace) -> None:
    from mmpolyp.console import notify
    from mmpolyp.data.lesion_sets import checked_lesions
    from mmpolyp.evaluation.diagnosis import score_predictions
    from mmpolyp.evaluation.diagnosis_text import format_diagnosis

    data = checked_lesions(args.data, classifier.classes, [classifier.modality])
    for notice in data.notices:
        notify(notice)
    scores = score_predictions(classifier.predict_lesions(data.lesions), classifier.positive_class)
    print(json.dumps(scores) if args.json else format_diagnosis({"model": scores}, "model"))


def _predict(args: argparse.Namespace) -> None:
    from mmpolyp.deploy.batch import predict_files
    from mmpolyp.deploy.opening import open_model
    from mmpolyp.deploy.outputs import RESULTS_FILE, plan_jobs

    if not (args.model or args.classifier):
        raise UserError("Give --model: the model.safetensors that `mmpolyp train` leaves.")
    jobs = plan_jobs(args.input, args.out, args.overwrite)
    options = _run_options(args, len(jobs))
    models: dict[str, Any] = {}
    for path in filter(None, (args.model, args.classifier)):
        model = open_model(path, options)
        if model.task in models or (path is args.classifier and model.task != "classification"):
            raise UserError("With --classifier, --model must be a segmenter and --classifier a classifier.")
        models[model.task] = model

    segmenter = models.get("segmentation")
    problems = predict_files(
        jobs, args.out, segmenter, models.get("classification"), args.probabilities, options.streams
    )
    written = f"masks to {args.out / 'masks'}" if segmenter else f"classes to {args.out / RESULTS_FILE}"
    print(f"Wrote {len(jobs) - len(problems)} of {len(jobs)} {written}")
    raise_problems(args.input, problems)


def _score(args: argparse.Namespace) -> None:
    from mmpolyp.evaluation.maps import score_maps

    _print_scores(score_maps(args.predictions, args.masks, args.protocol, args.split, args.structure), args.json)


def _export(args: argparse.Namespace) -> None:
    is_onnx = args.out.suffix.lower() == ".onnx"
    if not is_onnx and args.out.suffix != ".pth":
        raise UserError(f"--out takes FILE.onnx or FILE.pth, not {args.out}.")
    files = [args.out] if is_onnx else [args.out, args.out.with_suffix(".py")]
    if taken := [path for path in files if path.exists()]:
        raise UserError(f"{taken[0]} exists already. Choose another --out.")

    from mmpolyp.deploy.loading import StoredModel

    if is_onnx:
        from mmpolyp.deploy.onnx_export import checked_graph
        from mmpolyp.storage import write_whole

        content, difference = checked_graph(StoredModel.read(args.model))
        write_whole(args.out, content)
        print(f"Wrote {args.out}. On test frames, its probabilities are within {difference:.1g} of the model's.")
    else:
        from mmpolyp.deploy.stock_export import export_stock

        export_stock(StoredModel.read(args.model), *files)
        print(f"Wrote {files[0]} and {files[1]}")
