"""Telling the layouts apart."""

from dataclasses import replace
from pathlib import Path

from mmpolyp.data.files import list_files
from mmpolyp.data.folders import find_subfolder, list_folder
from mmpolyp.data.frames import Listing
from mmpolyp.data.manifest import MANIFEST_FILE, SPLIT_NAME, list_manifest
from mmpolyp.data.sunseg import OFFICIAL_SPLITS, is_sunseg, list_sunseg
from mmpolyp.errors import UserError, some_of


def is_data_set(source: Path) -> bool:
    return source.is_file() or (
        source.is_dir() and (_is_one_part(source) or is_sunseg(source) or bool(parts_of(source)))
    )


def _is_one_part(folder: Path) -> bool:
    return (folder / MANIFEST_FILE).is_file() or bool(find_subfolder(folder, "image"))


def parts_of(folder: Path) -> list[Path]:
    """The subfolders that are sets named as splits: train, val, test, test-kvasir and so on."""
    children = [] if _is_one_part(folder) else sorted(folder.iterdir())
    return [
        each for each in children if each.is_dir() and SPLIT_NAME.fullmatch(each.name.lower()) and _is_one_part(each)
    ]


def list_frames(source: Path, split: str | None = None) -> Listing:
    """Every frame of a folder, a manifest or SUN-SEG. The `split` that is wanted picks SUN-SEG's scheme."""
    if not source.exists():
        raise UserError(f"{source} does not exist. Give a folder that holds images/, or a CSV manifest.")
    if not is_data_set(source):
        nearby = [path for path in (source.parent, *sorted(source.iterdir())) if _could_be_meant(path)]
        hint = f" Did you mean {' or '.join(map(str, nearby[:6]))}?" if nearby else ""
        raise UserError(f"{source} has no images/ folder, with masks/ or scribbles/ beside it.{hint}")
    if source.is_file():
        return list_manifest(source)
    if (source / MANIFEST_FILE).is_file():
        return _list_with_manifest(source)
    if is_sunseg(source):
        return list_sunseg(source, official=split != "train" and split in OFFICIAL_SPLITS.values())
    if not (parts := parts_of(source)):
        return list_folder(source)
    listing = Listing(source)
    for folder in parts:
        part = list_frames(folder)
        listing.include(part, (replace(frame, split=folder.name.lower()) for frame in part.frames))
    return listing


def _list_with_manifest(folder: Path) -> Listing:
    """The manifest says which frames are in the set. A row with no label takes those that pair with it by name."""
    listing, images = list_manifest(folder / MANIFEST_FILE), find_subfolder(folder, "image")
    if images is None:
        return listing
    bare = {frame.image for frame in listing.frames if not (frame.scribble or frame.mask or frame.polyp_free)}
    if bare:
        paired = {frame.image: frame for frame in list_folder(folder).frames if frame.image in bare}
        listing.frames = [
            replace(frame, scribble=files.scribble, mask=files.mask) if (files := paired.get(frame.image)) else frame
            for frame in listing.frames
        ]
    listed = {frame.image for frame in listing.frames}
    if unlisted := [path for path in list_files(images) if path not in listed]:
        listing.notices.append(f"Passed over {len(unlisted)} frame(s) that {MANIFEST_FILE} lacks: {some_of(unlisted)}")
    return listing


def _could_be_meant(path: Path) -> bool:
    return path.suffix.lower() == ".csv" or (path.is_dir() and is_data_set(path))
