"""Train a config, with OpenMMLab's usual flags and log."""

import argparse
import sys

from mmpolyp.cli import run_command
from mmpolyp.cli.launching import tool_parser, tool_work_dir
from mmpolyp.cli.training import add_training_options, recipe_with_data, train_and_print


def main(args: argparse.Namespace) -> None:
    from mmpolyp.engine.precision import enable_amp

    cfg = recipe_with_data(args.config, args)
    cfg.launcher = args.launcher
    if args.amp:
        enable_amp(cfg.optim_wrapper)
    train_and_print(cfg, tool_work_dir(args, cfg.get("work_dir")), args, verbose=True)


if __name__ == "__main__":
    parser = tool_parser(__doc__)
    add_training_options(parser)
    parser.add_argument("--amp", action="store_true", help="mixed precision: fp16 on a GPU, bf16 on a CPU")
    sys.exit(run_command(main, parser.parse_args()))
