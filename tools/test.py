"""Score a checkpoint with a config's test data set and metric."""

import argparse
import sys
from pathlib import Path

from mmpolyp.cli import run_command
from mmpolyp.cli.launching import tool_parser, tool_work_dir
from mmpolyp.cli.options import add_cfg_options
from mmpolyp.cli.training import print_metrics


def main(args: argparse.Namespace) -> None:
    from mmpolyp.engine.recipes import load_recipe
    from mmpolyp.workflows.evaluate import evaluate_checkpoint
    from mmpolyp.workflows.sources import use_data

    cfg = load_recipe(args.config, args.cfg_options)
    use_data(cfg, args.data)
    cfg.launcher = args.launcher
    print_metrics(evaluate_checkpoint(cfg, args.checkpoint, tool_work_dir(args, cfg.get("work_dir"))))


if __name__ == "__main__":
    parser = tool_parser(__doc__)
    parser.add_argument("checkpoint", help="a .pth checkpoint or a model.safetensors")
    parser.add_argument("--data", type=Path, help="a folder, a CSV manifest or SUN-SEG, in place of the config's")
    add_cfg_options(parser)
    sys.exit(run_command(main, parser.parse_args()))
