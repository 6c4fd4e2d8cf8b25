"""The flags that OpenMMLab's `tools/train.py` and `tools/test.py` share."""

import argparse
from pathlib import Path


def tool_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("config", help="a config file, or the name of a shipped recipe")
    parser.add_argument("--work-dir", type=Path, help="default: the config's work_dir, else work_dirs/CONFIG_NAME")
    parser.add_argument("--launcher", choices=("none", "pytorch", "slurm", "mpi"), default="none")
    parser.add_argument("--local_rank", "--local-rank", type=int, help="accepted from launchers, and not used")
    return parser


def tool_work_dir(args: argparse.Namespace, configured: str | None) -> Path:
    return args.work_dir or Path(configured or Path("work_dirs", Path(args.config).stem))
