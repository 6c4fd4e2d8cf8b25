"""Options that several commands share."""

import argparse


def add_command(commands: argparse._SubParsersAction, name: str, summary: str) -> argparse.ArgumentParser:
    return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")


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
