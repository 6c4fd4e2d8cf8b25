"""The commands that hand models on: models, publish and export."""

import argparse
import json
from pathlib import Path

from mmpolyp.cli.options import add_command, add_model
from mmpolyp.errors import UserError


def add_commands(commands: argparse._SubParsersAction) -> None:
    models = add_command(commands, "models", "list the models that have a name, with their scores and sizes")
    models.add_argument("--json", action="store_true", help="print one JSON list")
    models.set_defaults(run=_models)

    publish = add_command(commands, "publish", "add a model to a zoo's folder, to host; nothing is uploaded")
    publish.add_argument("name", metavar="NAME", help="what users will call it")
    publish.add_argument("--model", required=True, help="a model.safetensors, or its work folder")
    publish.add_argument("--out", type=Path, required=True, metavar="DIR", help="the zoo, new or not")
    publish.add_argument("--data", type=Path, nargs="+", default=[], help="sets to score it on")
    publish.add_argument("--half", action="store_true", help="store weights as float16, at half the size")
    publish.set_defaults(run=_publish)

    export = add_command(commands, "export", "write a model as ONNX, or as a checkpoint and config for stock loaders")
    add_model(export)
    export.add_argument("--out", type=Path, required=True, metavar="FILE", help="a new FILE.onnx or FILE.pth")
    export.set_defaults(run=_export)


def _models(args: argparse.Namespace) -> None:
    from dataclasses import asdict

    from mmpolyp.deploy.zoo import entries

    if args.json:
        print(json.dumps([asdict(entry) for entry in entries()]))
        return
    for entry in entries():
        print(f"{entry.name}: {entry.task}, {entry.size / 1e6:.1f} MB")
        for data, scores in entry.scores.items():
            print(f"  {data:<18}", "  ".join(f"{measure} {value:.3f}" for measure, value in scores.items()))


def _publish(args: argparse.Namespace) -> None:
    from mmpolyp.deploy.publishing import publish
    from mmpolyp.deploy.zoo import find_model

    publish(find_model(args.model), args.name, args.out, args.data, args.half)
    print(f"Added {args.name} to {args.out}. To use it, set MMPOLYP_ZOO to that folder, or to the URL that serves it.")


def _export(args: argparse.Namespace) -> None:
    is_onnx = args.out.suffix.lower() == ".onnx"
    if not is_onnx and args.out.suffix != ".pth":
        raise UserError(f"--out takes FILE.onnx or FILE.pth, not {args.out}.")
    files = [args.out] if is_onnx else [args.out, args.out.with_suffix(".py")]
    if taken := [path for path in files if path.exists()]:
        raise UserError(f"{taken[0]} exists already. Choose another --out.")

    from mmpolyp.deploy.loading import StoredModel
    from mmpolyp.deploy.zoo import find_model

    stored = StoredModel.read(find_model(args.model))
    if is_onnx:
        from mmpolyp.deploy.onnx_export import checked_graph
        from mmpolyp.storage import write_whole

        content, difference = checked_graph(stored)
        write_whole(args.out, content)
        print(f"Wrote {args.out}. On test frames, its probabilities are within {difference:.1g} of the model's.")
    else:
        from mmpolyp.deploy.stock_export import export_stock

        export_stock(stored, *files)
        print(f"Wrote {files[0]} and {files[1]}")
