"""SUN-SEG (Ji et al., 2022), in the split that ScribblePolyp uses or the official one."""

import json
import re
from collections import defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath

from mmpolyp.data.files import frame_name
from mmpolyp.data.folders import list_folder
from mmpolyp.data.frames import Frame, Listing
from mmpolyp.errors import UserError

OFFICIAL_SPLITS = {
    "TrainDataset": "train",
    "TestEasyDataset/Seen": "test-easy-seen",
    "TestEasyDataset/Unseen": "test-easy-unseen",
    "TestHardDataset/Seen": "test-hard-seen",
    "TestHardDataset/Unseen": "test-hard-unseen",
}
# The split by case of S2ME (Wang et al., 2023). Every other case trains.
VAL_CASES = frozenset({6, 16, 17, 35, 51, 62, 67, 68, 77, 94})
TEST_CASES = frozenset({4, 9, 15, 18, 19, 24, 25, 27, 32, 33, 36, 37, 44, 59, 60, 66, 70, 79, 90, 92})
_FRAME_STEP = 5
_LIST_FILES = {"train": "train_frames.json", "val": "valid_frames.json", "test": "test_frames.json"}
_HOW_TO_GET = (
    "SUN-SEG is given on request: ask for the frames at http://amed8k.sundatabase.org, then add the "
    "annotations as https://github.com/GewelsJI/VPS describes in docs/DATA_PREPARATION.md."
)


def is_sunseg(root: Path) -> bool:
    return any((root / folder / "Frame").is_dir() for folder in OFFICIAL_SPLITS)


def patient_of_clip(name: str) -> str | None:
    """`case13_1/frame` belongs to patient `case13`."""
    match = re.fullmatch(r"(case[0-9]+)(_[0-9]+)?", PurePosixPath(name).parent.name)
    return match.group(1) if match else None


def list_sunseg(root: Path, official: bool = False, frame_lists: Path | None = None) -> Listing:
    """`frame_lists` is a folder with S2ME's JSON lists; those in `root` are found without it."""
    if not is_sunseg(root):
        raise UserError(
            f"SUN-SEG is missing from {root}. Expected there: {', '.join(OFFICIAL_SPLITS)}, "
            f"each with Frame, GT and Scribble. {_HOW_TO_GET}"
        )
    listing = Listing(root, scribble_encoding="sunseg")
    for folder, split in OFFICIAL_SPLITS.items():
        if (root / folder).is_dir():
            _add_folder(listing, list_folder(root / folder), split)
        elif not official:
            listing.notices.append(f"{root / folder} is missing, so this is only a part of the paper's split.")
    if official:
        return listing
    if frame_lists or (root / _LIST_FILES["train"]).exists():
        listing.frames = _listed_frames(listing, frame_lists or root)
    else:
        listing.frames = [replace(frame, split=_split_of_case(frame)) for frame in _thinned(listing.frames)]
    return listing


def _add_folder(listing: Listing, folder: Listing, split: str) -> None:
    listing.include(folder, [])
    for frame in folder.frames:
        if patient := patient_of_clip(frame.name):
            listing.frames.append(replace(frame, patient=patient, split=split))
        else:
            listing.problems.append(f"{frame.image}: its folder is not a clip named caseN or caseN_M.")


def _split_of_case(frame: Frame) -> str:
    case = int(str(frame.patient).removeprefix("case"))
    return "val" if case in VAL_CASES else "test" if case in TEST_CASES else "train"


def _thinned(frames: list[Frame]) -> list[Frame]:
    """Every fifth frame of each clip. A clip whose numbering shows that it is thinned already stays whole."""
    clips = defaultdict(list)
    for frame in sorted(frames, key=lambda frame: frame.name):
        clips[frame.image.parent].append(frame)
    kept = []
    for clip in clips.values():
        matches = (re.fullmatch(r"(.*?)([0-9]+)", frame.name) for frame in clip)
        numbered = {(match[1], int(match[2])) for match in matches if match}
        with_successor = sum((sequence, number + 1) in numbered for sequence, number in numbered)
        kept += clip[::_FRAME_STEP] if 2 * with_successor > len(clip) else clip
    return kept


def _listed_frames(listing: Listing, folder: Path) -> list[Frame]:
    by_path = {frame_name(frame.image.relative_to(listing.source)): frame for frame in listing.frames}
    frames = []
    for split, file_name in _LIST_FILES.items():
        path = folder / file_name
        try:
            names = [name for names, _ in json.loads(path.read_bytes()).values() for name in names]
            keys = [frame_name(PurePosixPath(name)) for name in names]
        except (OSError, ValueError, TypeError, AttributeError) as error:
            raise UserError(f"{path} cannot be read as one of S2ME's frame lists: {error}") from None
        for name, key in zip(names, keys, strict=True):
            if key in by_path:
                frames.append(replace(by_path[key], split=split))
            else:
                listing.problems.append(f"{listing.source / name}: listed in {file_name}, but missing.")
    return frames
