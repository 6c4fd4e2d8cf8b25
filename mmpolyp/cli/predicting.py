"""The command `predict`."""

import argparse
from pathlib import Path

from mmpolyp.cli.options import add_command, add_model, add_run_options, run_options
from mmpolyp.errors import raise_problems


def add_commands(commands: argparse._SubParsersAction) -> None:
    parser = add_command(commands, "predict", "outline and classify the polyps of an image, a video or a folder")
    parser.add_argument("input", type=Path, metavar="INPUT", help="an image, a video, or a folder of them at any depth")
    parser.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="gets results.jsonl, overlays/, and masks/ or tracks/"
    )
    add_model(parser)
    parser.add_argument("--classifier", metavar="MODEL", help="classify each polyp that --model outlines")
    parser.add_argument(
        "--min-confidence", type=float, metavar="P", help='below it, --classifier says "uncertain" (default: 0.7)'
    )
    parser.add_argument("--probabilities", action="store_true", help="also write images' 8-bit maps to probabilities/")
    parser.add_argument("--no-overlays", action="store_true", help="faster, above all for video")
    parser.add_argument("--overwrite", action="store_true", help="replace results that are in DIR already")
    add_run_options(parser)
    parser.set_defaults(run=_predict)


def _predict(args: argparse.Namespace) -> None:
    from mmpolyp.deploy.prediction import predict

    outcome = predict(
        args.input,
        args.out,
        args.model,
        args.classifier,
        run_options(args),
        args.min_confidence,
        args.probabilities,
        not args.no_overlays,
        args.overwrite,
    )
    for track in outcome.tracks:
        shown = f"{track['first_seconds']:.1f} to {track['last_seconds']:.1f} s"
        odds = ", ".join(f"{name} {value:.2f}" for name, value in track.get("probabilities", {}).items())
        print(f"{track['video']}, polyp {track['track']}: {shown}" + (f", {track['label']} ({odds})" if odds else ""))
    counts = {"image(s)": outcome.images, "video frame(s)": outcome.video_frames}
    if written := " and ".join(f"{count} {kind}" for kind, count in counts.items() if count):
        print(f"Wrote the results of {written} to {args.out}")
    raise_problems(args.input, outcome.problems)
