"""Options that several commands share."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mmpolyp.deploy.interfaces import RunOptions


def add_command(commands: argparse._SubParsersAction, name: str, summary: str) -> argparse.ArgumentParser:
    return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        help="a model file, its work folder, or a name from `mmpolyp models` (default: the bundled segmenter)",
    )


def add_run_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    parser.add_argument(
        "--probability-correction", action="store_true", help="sharpen probabilities as SANet does; masks stay"
    )
    parser.add_argument("--fp32", action="store_true", help="use no bfloat16, even where it is faster")
    parser.add_argument(
        "--runtime", choices=("torch", "openvino", "onnxruntime"), help="the back end (default: the fastest installed)"
    )


def run_options(args: argparse.Namespace) -> RunOptions:
    from mmpolyp.deploy.interfaces import RunOptions

    return RunOptions(args.device, args.probability_correction, args.fp32, args.runtime)


def add_no_images(parser: argparse._ActionsContainer) -> None:
    parser.add_argument("--no-images", action="store_true", help="leave frames and their names out of report.html")


def add_cfg_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--cfg-options",
        nargs="+",
        action="extend",
        default=[],
        metavar="KEY=VALUE",
        help="override settings of the recipe, as in train_dataloader.batch_size=4",
    )


def add_scribble_encoding(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--scribble-encoding",
        metavar="ENCODING",
        help="sunseg (0/127/255), mmseg (255/0/1), or values as in unlabelled=0,background=2,polyp=1 "
        "(default: inferred from the whole set)",
    )
