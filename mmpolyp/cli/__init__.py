"""The command line. Commands import what they need when they run, so that `--help` answers at once."""

import argparse
import errno
import io
import os
import sys
from collections.abc import Callable, Sequence

from mmpolyp import __version__
from mmpolyp.cli import predicting, preparing, scoring, sharing, training
from mmpolyp.errors import UserError

_ADVICE: dict[int | None, str] = {
    **dict.fromkeys((errno.ENOSPC, errno.EDQUOT, errno.EFBIG), ". Make room on the disk; --resume continues a run."),
    **dict.fromkeys((errno.EACCES, errno.EROFS), ". Use files that you may read, and a folder that you may write to."),
}


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="mmpolyp",
        description="Segment polyps from two scribbles a frame, and classify them from white light alone.",
        epilog="Start with `mmpolyp predict FRAME --out out`. Research software, not a medical device.",
    )
    parser.add_argument("--version", action="version", version=f"mmpolyp {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for group in (predicting, training, scoring, preparing, sharing):
        group.add_commands(commands)
    parsed = parser.parse_args(arguments)
    return run_command(parsed.run, parsed)


def run_command(command: Callable[[argparse.Namespace], None], arguments: argparse.Namespace) -> int:
    """The exit code. A user's mistake is one message; MMPOLYP_DEBUG=1 shows its traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may be outside the locale's encoding
    try:
        command(arguments)
    except (UserError, OSError) as error:
        if os.environ.get("MMPOLYP_DEBUG"):
            raise
        print(f"mmpolyp: error: {error}{_ADVICE.get(getattr(error, 'errno', None), '')}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("mmpolyp: interrupted", file=sys.stderr)
        return 130
    return 0
