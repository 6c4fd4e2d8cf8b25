"""The commands that lead from a clinic's files to a training set: frames, import, scribble, check, split, suggest."""

import argparse
import json
from collections import Counter
from pathlib import Path

from mmpolyp.cli.options import add_command, add_model, add_scribble_encoding
from mmpolyp.errors import UserError, raise_problems


def add_commands(commands: argparse._SubParsersAction) -> None:
    for add in (_add_frames, _add_import, _add_scribble, _add_check, _add_split, _add_suggest):
        add(commands)


def _add_frames(commands: argparse._SubParsersAction) -> None:
    parser = add_command(commands, "frames", "pick frames worth annotating from videos, cropped to the scope's view")
    parser.add_argument("videos", type=Path, nargs="+", metavar="VIDEO", help="video files, or folders of them")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder, or a pool to add to")
    parser.add_argument("--count", type=int, default=100, help="the most frames to take of a video (default: 100)")
    parser.add_argument("--crop", metavar="X,Y,WIDTH,HEIGHT", help="in place of the view that is found; none keeps all")
    parser.set_defaults(run=_frames)


def _frames(args: argparse.Namespace) -> None:
    from mmpolyp.data.extraction import SHEET_FOLDER, extract_frames
    from mmpolyp.data.lesions import parse_box

    box = parse_box(args.crop) if args.crop not in (None, "none") else None
    frames = extract_frames(args.videos, args.out, args.count, box, crop=args.crop != "none")
    print(f"Wrote {len(frames)} frames to {args.out / 'images'}")
    print(f"Before sharing them, look through {args.out / SHEET_FOLDER} for anything that identifies a patient.")


def _add_import(commands: argparse._SubParsersAction) -> None:
    parser = add_command(commands, "import", "turn LabelMe, CVAT or Label Studio annotations into a data set")
    parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help="an export: JSON, XML, a zip or a folder")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder, or a set to add to")
    parser.add_argument("--images", type=Path, help="the frames' folder, or a CVAT task's video (default: by FILE)")
    parser.add_argument(
        "--labels",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME=ROLE",
        help="what your label names mean: polyp, background, polyp-free or ignore. The set remembers it",
    )
    parser.add_argument("--brush", choices=("strokes", "masks"), help="what brush shapes are (default: as they look)")
    parser.add_argument("--stroke-width", type=int, metavar="PIXELS", help="of lines (default: 1%% of the frame)")
    parser.add_argument("--replace", action="store_true", help="drop the earlier labels of frames that come again")
    add_scribble_encoding(parser)
    parser.set_defaults(run=_import)


def _import(args: argparse.Namespace) -> None:
    from mmpolyp.console import notify
    from mmpolyp.data.importing import ImportOptions, import_annotations

    options = ImportOptions(
        args.images, args.labels, args.brush, args.stroke_width, args.replace, args.scribble_encoding
    )
    imported = import_annotations(args.files, args.out, options)
    for notice in imported.notices:
        notify(notice)
    print(f"Imported {imported.describe()} into {args.out}")


def _add_scribble(commands: argparse._SubParsersAction) -> None:
    parser = add_command(commands, "scribble", "simulate scribbles from masks, as a new data set")
    parser.add_argument("data", type=Path, metavar="DATA", help="a set with masks")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder")
    parser.add_argument("--style", choices=("arc", "skeleton", "short", "points"), default="arc", help="default: arc")
    parser.add_argument(
        "--length", type=float, metavar="SHARE", help="of a polyp's extent (default: 0.6; skeleton 0.8; short 0.25)"
    )
    parser.add_argument("--width", type=int, metavar="PIXELS", help="default: 1%% of the frame")
    parser.add_argument("--seed", type=int, default=0)
    parser.set_defaults(run=_scribble)


def _scribble(args: argparse.Namespace) -> None:
    from mmpolyp.data.scribbling import scribble_set

    frames = scribble_set(args.data, args.out, args.style, args.length, args.width, args.seed)
    print(f"Wrote {sum(bool(frame.scribble) for frame in frames)} simulated scribbles to {args.out}")


def _add_check(commands: argparse._SubParsersAction) -> None:
    parser = add_command(commands, "check", "name every problem of a data set, and draw a contact sheet")
    parser.add_argument("data", type=Path, metavar="DATA", help="a segmentation set, a pairs CSV or CPC-Paired")
    parser.add_argument(
        "--sheet", type=Path, default=Path("mmpolyp-check.jpg"), metavar="FILE", help="default: mmpolyp-check.jpg"
    )
    parser.add_argument("--folds", type=int, default=5, help="that a classifier's classes must fill (default: 5)")
    add_scribble_encoding(parser)
    parser.set_defaults(run=_check)


def _check(args: argparse.Namespace) -> None:
    from mmpolyp.data.audit import audit
    from mmpolyp.data.sheets import is_sheet, write_sheet

    if args.sheet.suffix.lower() not in (".jpg", ".jpeg", ".png"):
        raise UserError(f"--sheet takes a .jpg or .png file, not {args.sheet}.")
    if args.sheet.exists() and not is_sheet(args.sheet):
        raise UserError(f"{args.sheet} exists, and is no contact sheet. Choose another --sheet.")
    found = audit(args.data, args.scribble_encoding, args.folds)
    print("\n".join([f"{args.data}: {found.summary or 'no frames'}", *found.notices]))
    if found.tiles:
        try:
            write_sheet(args.sheet, found.tiles)
            print(f"Contact sheet: {args.sheet}")
        except OSError as error:
            print(f"The contact sheet could not be written ({error.strerror}). Choose another place with --sheet.")
    raise_problems(args.data, found.problems)
    print("No problems.")


def _add_split(commands: argparse._SubParsersAction) -> None:
    parser = add_command(commands, "split", "split a set by patient or video, and find duplicates across its parts")
    parser.add_argument("data", type=Path, metavar="DATA", help="a folder or a CSV manifest")
    parser.add_argument("--val", type=float, default=0.1, metavar="SHARE", help="of the frames (default: 0.1)")
    parser.add_argument("--test", type=float, default=0.1, metavar="SHARE", help="of the frames (default: 0.1)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, metavar="FILE.csv", help="default: DATA/manifest.csv, or NAME-split.csv")
    parser.add_argument("--redo", action="store_true", help="discard the split that the set has")
    parser.add_argument("--ignore-folders", action="store_true", help="do not take subfolders for procedures")
    parser.add_argument("--json", action="store_true", help="print one JSON object, with every duplicate")
    parser.set_defaults(run=_split)


def _split(args: argparse.Namespace) -> None:
    from mmpolyp.data.duplicates import describe_duplicates
    from mmpolyp.data.splits import owners_of
    from mmpolyp.data.splitting import split_set

    shares = {"val": args.val, "test": args.test}
    split = split_set(args.data, shares, args.out, args.seed, args.redo, not args.ignore_folders)
    parts = Counter(frame.split for frame in split.frames)
    if args.json:
        duplicates = [duplicate._asdict() for duplicate in split.duplicates]
        print(json.dumps({"parts": parts, "manifest": split.manifest, "duplicates": duplicates}, default=str))
        return
    print(", ".join(f"{part}: {count} frames" for part, count in parts.most_common()))
    if not any(owners_of(frame, not args.ignore_folders) for frame in split.frames):
        print("The set names no patients or videos, so one patient may be in two parts. Add a `patient` column.")
    print(*describe_duplicates(split.duplicates, most=20) or ["No frame has a duplicate in another part."])
    print(f"Saved in {split.manifest}" if split.manifest else "The set's own split is kept. --redo makes a new one.")


def _add_suggest(commands: argparse._SubParsersAction) -> None:
    parser = add_command(commands, "suggest", "choose the frames to scribble next, with the model's outlines on them")
    parser.add_argument("pool", type=Path, metavar="POOL", help="a folder of unlabelled frames")
    add_model(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="a new folder, to open in your tool")
    parser.add_argument("--data", type=Path, help="the set so far: its frames and held-out patients are left out")
    parser.add_argument("--count", type=int, default=50, help="default: 50")
    parser.add_argument("--device", help="such as cpu or cuda:1 (default: a GPU if there is one)")
    parser.add_argument(
        "--ranking",
        choices=("random", "uncertainty"),
        default="random",
        help="a seeded random order (default), which did better in simulation, or the least certain frames first",
    )
    parser.set_defaults(run=_suggest)


def _suggest(args: argparse.Namespace) -> None:
    from mmpolyp.data.staging import refuse_occupied
    from mmpolyp.deploy.interfaces import RunOptions
    from mmpolyp.deploy.opening import open_model
    from mmpolyp.deploy.suggestions import candidate_frames, suggest

    if args.count < 1:
        raise UserError(f"--count must be 1 or more, not {args.count}.")
    refuse_occupied(args.out)
    frames = candidate_frames(args.pool, args.data)
    options = RunOptions(args.device, frames=len(frames) if args.ranking == "uncertainty" else 1)
    model = open_model(args.model, options)
    if model.task != "segmentation":
        raise UserError(f"{args.model} is a classifier. Suggestions need a segmenter.")
    chosen = suggest(model, frames, args.out, args.count, args.ranking, options.streams)
    print(f"Wrote {len(chosen)} of {len(frames)} frames to {args.out / 'images'}, with LabelMe files beside them.")
    print(f"For the other tools: {args.out / 'cvat.xml'} and {args.out / 'label-studio.json'}")
