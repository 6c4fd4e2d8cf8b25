"""Telling the layouts apart."""

from pathlib import Path

from mmpolyp.data.folders import find_subfolder, list_folder
from mmpolyp.data.frames import Listing
from mmpolyp.data.manifest import list_manifest
from mmpolyp.data.sunseg import OFFICIAL_SPLITS, is_sunseg, list_sunseg
from mmpolyp.errors import UserError


def is_data_set(source: Path) -> bool:
    return source.is_file() or (source.is_dir() and (is_sunseg(source) or bool(find_subfolder(source, "image"))))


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
    if is_sunseg(source):
        return list_sunseg(source, official=split != "train" and split in OFFICIAL_SPLITS.values())
    return list_folder(source)


def _could_be_meant(path: Path) -> bool:
    return path.suffix.lower() == ".csv" or (path.is_dir() and is_data_set(path))
