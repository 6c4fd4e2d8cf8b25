"""`mmpolyp suggest`: the frames on which a scribble would help most, with the model's outlines, ready to open."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from mmpolyp.console import notify
from mmpolyp.data.annotations.cvat import write_cvat
from mmpolyp.data.annotations.label_studio import write_label_studio
from mmpolyp.data.annotations.labelme import write_labelme
from mmpolyp.data.annotations.shapes import Outlines
from mmpolyp.data.checks import fingerprints_of, inspect_files
from mmpolyp.data.duplicates import as_vectors, resembles_any
from mmpolyp.data.files import index_images
from mmpolyp.data.frames import Frame
from mmpolyp.data.images import read_image
from mmpolyp.data.layouts import is_data_set, list_frames
from mmpolyp.data.manifest import MANIFEST_FILE, write_manifest
from mmpolyp.data.parallel import map_streams
from mmpolyp.data.sheets import MAX_TILES, tile, write_sheet
from mmpolyp.data.splits import owners_of
from mmpolyp.data.staging import copy_file, staged
from mmpolyp.deploy.interfaces import BaseSegmenter, Segmentation
from mmpolyp.errors import UserError, raise_problems

_SMALLEST_SHARE = 2e-4


def uncertainty(result: Segmentation) -> float:
    """The mean of p (1 - p) over the frame, from 0 to 1."""
    return float(4 * np.mean(result.probability * (1 - result.probability)))


def candidate_frames(pool: Path, data: Path | None = None) -> list[Frame]:
    """The pool's unlabelled frames, without any that `data` has, or whose patient it validates or tests on."""
    if is_data_set(pool):
        listing = list_frames(pool)
        frames, problems = listing.frames, listing.problems
    elif pool.is_dir():
        images, problems = index_images(pool)
        frames = [Frame(name, path) for name, path in images.items()]
    else:
        raise UserError(f"{pool} does not exist.")
    facts = inspect_files([frame.image for frame in frames], "image")
    raise_problems(pool, problems + [each.problem for each in facts.values() if each.problem])
    known = list_frames(data).frames if data else []
    held_out = {owner for frame in known if frame.split not in (None, "train") for owner in owners_of(frame)}
    seen = as_vectors(fingerprints_of([frame.image for frame in known]))
    candidates = [
        frame
        for frame in frames
        if not (frame.scribble or frame.mask or frame.polyp_free) and frame.split in (None, "train")
        if not held_out.intersection(owners_of(frame)) and not resembles_any(facts[frame.image].fingerprint, seen)
    ]
    if not candidates:
        raise UserError(f"{pool} has no unlabelled frame that is new to the set.")
    if skipped := len(frames) - len(candidates):
        notify(f"Passed over {skipped} frame(s) that are labelled, resemble a labelled one, or are held out.")
    return candidates


def most_useful(frames: Sequence[Frame], scores: Sequence[float], count: int) -> list[int]:
    """Indices by falling score, passing over frames that resemble one which ranks higher."""
    prints = fingerprints_of([frame.image for frame in frames])
    vectors, chosen = as_vectors(prints), list[int]()
    for index in np.argsort(-np.array(scores), kind="stable").tolist():
        if len(chosen) < count and not resembles_any(prints[index], vectors[chosen]):
            chosen.append(index)
    return chosen


def suggest(
    segmenter: BaseSegmenter, frames: Sequence[Frame], out: Path, count: int, ranking: str = "random", streams: int = 1
) -> list[Frame]:
    """The chosen frames in order, copied to `out` with the outlines in each tool's form."""
    if ranking == "uncertainty":
        scores = list(map_streams("Ranking", lambda frame: uncertainty(segmenter(frame.image)), frames, streams))
    else:
        scores = np.random.default_rng(0).random(len(frames)).tolist()
    chosen, outlines, tiles = [], [], []
    with staged(out) as stage:
        for rank, index in enumerate(most_useful(frames, scores, count), start=1):
            frame, rgb = frames[index], read_image(frames[index].image)
            result = segmenter(rgb)
            name, mask = f"{frame.name}{frame.image.suffix}", result.mask
            copy_file(frame.image, stage / "images" / name)
            outlines.append(Outlines(name, (mask.shape[1], mask.shape[0]), _polygons(mask)))
            write_labelme(stage / "images", outlines[-1])
            cells = {**frame.cells, "rank": str(rank), "uncertainty": f"{uncertainty(result):.4f}"}
            chosen.append(replace(frame, image=out / "images" / name, cells=cells))
            if rank <= MAX_TILES:
                tiles.append(tile(rgb, f"{rank}: {frame.name[-26:]}", mask.astype(np.uint8)))
        write_cvat(stage / "cvat.xml", outlines)
        write_label_studio(stage / "label-studio.json", outlines)
        write_manifest(stage / MANIFEST_FILE, chosen, out)
        write_sheet(stage / "sheet.jpg", tiles)
    return chosen


def _polygons(mask: np.ndarray) -> list[np.ndarray]:
    """With few enough corners to drag by hand."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    large = [contour for contour in contours if cv2.contourArea(contour) > _SMALLEST_SHARE * mask.size]
    polygons = [cv2.approxPolyDP(contour, max(mask.shape) / 300, True)[:, 0] + 0.5 for contour in large]
    return [polygon for polygon in polygons if len(polygon) > 2]
