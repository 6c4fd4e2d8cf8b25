"""`mmpolyp frames`: from procedure videos to a pool of frames to annotate, with a manifest and contact sheets."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np

from mmpolyp.console import notify
from mmpolyp.data.files import VIDEO_SUFFIXES, frame_name, list_files, video_frame_name
from mmpolyp.data.frames import Frame
from mmpolyp.data.images import resize_image, write_image
from mmpolyp.data.lesions import Box
from mmpolyp.data.manifest import MANIFEST_FILE, list_manifest, write_manifest
from mmpolyp.data.picking import Survey, pick_frames, survey
from mmpolyp.data.sheets import outline, tile, write_sheet
from mmpolyp.data.staging import refuse_occupied, staged
from mmpolyp.data.tables import identifier
from mmpolyp.errors import UserError, raise_problems

SHEET_FOLDER = "sheets"
_MAX_TILES = 400


def extract_frames(
    sources: Sequence[Path], out: Path, count: int = 100, box: Box | None = None, crop: bool = True
) -> list[Frame]:
    """Up to `count` frames of each video. They are added to a pool that `out` holds already."""
    if count < 1:
        raise UserError(f"--count must be 1 or more, not {count}.")
    if not (out / MANIFEST_FILE).is_file():
        refuse_occupied(out)
    videos = _named_videos(sources)
    with staged(out) as stage:
        earlier = _earlier_frames(out)
        taken = {frame.procedure for frame in earlier}
        problems, surveys = [], {}
        for name, path in videos.items():
            try:
                if identifier(name) in taken:
                    raise UserError(f"{path}: {out} has frames of a video named {name}. Leave it out, or rename it.")
                surveys[name] = survey(path, box, crop)
            except UserError as error:
                problems.append(str(error))
        raise_problems("The input", problems)
        frames = [
            frame for name, found in surveys.items() for frame in _extract(name, videos[name], found, count, stage, out)
        ]
        if not frames:
            raise UserError("No frame is sharp and lit enough to annotate.")
        write_manifest(stage / MANIFEST_FILE, earlier + frames, out)
    return frames


def _earlier_frames(out: Path) -> list[Frame]:
    if not (out / MANIFEST_FILE).is_file():
        return []
    listing = list_manifest(out / MANIFEST_FILE)
    raise_problems(listing.source, listing.problems)
    return listing.frames


def _named_videos(sources: Sequence[Path]) -> dict[str, Path]:
    """By file name. Recorders reuse names, so where they repeat, the folders that tell them apart are added."""
    found = [each for path in sources for each in (list_files(path, (), VIDEO_SUFFIXES) if path.is_dir() else [path])]
    paths = list({path.resolve(): path for path in found})
    if not paths:
        raise UserError(f"There is no video in {', '.join(map(str, sources))}.")
    root, stems = os.path.commonpath([path.parent for path in paths]), Counter(identifier(path.stem) for path in paths)
    names = [
        path.name if stems[identifier(path.stem)] == 1 else "_".join(path.relative_to(root).parts) for path in paths
    ]
    if len({identifier(frame_name(Path(name))) for name in names}) < len(names):
        raise UserError("Two videos of one folder have the same name but for the extension. Leave one out.")
    return dict(zip(names, paths, strict=True))


def _extract(name: str, video: Path, found: Survey, count: int, stage: Path, out: Path) -> Iterator[Frame]:
    stem, tiles, picked = frame_name(Path(name)).lstrip("."), [tile(_crop_shown(found), "the crop, on the screen")], 0
    for frame in pick_frames(video, found, count):
        rgb, own_name = found.crop.cut(frame.rgb()), video_frame_name(name, frame.index)
        write_image(stage / "images" / f"{own_name}.jpg", rgb)
        picked += 1
        if len(tiles) < _MAX_TILES:
            tiles.append(tile(rgb, f"{frame.seconds // 60:.0f}:{frame.seconds % 60:04.1f}, frame {frame.index}"))
        cells = {"video": name, "time": f"{frame.seconds:.3f}", "frame": str(frame.index)}
        yield Frame(own_name, out / "images" / f"{own_name}.jpg", procedure=identifier(name), cells=cells)
    write_sheet(stage / SHEET_FOLDER / f"{stem}.jpg", tiles)
    notify(f"{name}: {picked} frames from {found.seconds:.0f} s")


def _crop_shown(found: Survey) -> np.ndarray:
    """The screen with the view outlined. What is cropped away is blurred past reading, as it may name the patient."""
    size = found.screen.shape[:2]
    inside = resize_image(found.crop.view.astype(np.uint8) * 255, size) > 127
    blurred = cv2.resize(resize_image(found.screen, (9, 16)), size[::-1])
    return outline(np.where(inside[..., None], found.screen, blurred // 2 + 48), inside)
