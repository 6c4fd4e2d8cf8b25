"""Scoring any tool's saved probability maps or masks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from mmpolyp.console import notify
from mmpolyp.data.files import index_images
from mmpolyp.data.folders import find_subfolder
from mmpolyp.data.frames import Frame, Listing
from mmpolyp.data.images import open_image
from mmpolyp.data.labels import POLYP, stored_values
from mmpolyp.data.layouts import is_data_set, list_frames
from mmpolyp.data.parallel import map_files
from mmpolyp.data.sets import labels_of
from mmpolyp.data.splits import select_split
from mmpolyp.data.sunseg import patient_of_clip
from mmpolyp.errors import UserError, raise_problems
from mmpolyp.evaluation.counts import FrameCounts, count_frame
from mmpolyp.evaluation.scores import Scores, compute_scores


def score_maps(
    predictions: Path, masks: Path, protocol: str = "image", split: str = "test", structure: bool = False
) -> Scores:
    """`masks` is a folder of masks, or a data set, whose patients then group the intervals."""
    listing = list_frames(masks, split) if is_data_set(masks) else _list_masks(masks)
    frames = select_split(listing, split)
    maps, collisions = _index_folder(predictions)
    if not any(frame.mask or frame.polyp_free for frame in frames):
        raise UserError(f"{masks} holds no masks.")
    if not any(frame.name in maps for frame in frames):
        raise UserError(
            f"No file in {predictions} is named as a mask of {masks}, such as {frames[0].name!r}. "
            "They pair by relative path without the extension."
        )
    measure = None
    if structure:
        from mmpolyp.evaluation.structure import structure_measures  # SciPy is slow to import

        measure = structure_measures
    pairs = [(frame, maps.get(frame.name)) for frame in frames]
    results = map_files("Scoring", partial(_count, predictions, measure), pairs, forks=True)
    problems = [*listing.problems, *listing.label_problems.get("mask", []), *collisions]
    raise_problems("The input", problems + [result for result in results if isinstance(result, str)])
    counts, resized = zip(*(result for result in results if not isinstance(result, str)), strict=True)
    if any(resized):
        notify(f"{sum(resized)} prediction(s) were resized to their mask's size.")
    if unscored := len(maps) - len(frames):
        notify(f"{unscored} prediction(s) have no mask and are not scored.")
    return compute_scores(_read_ones_as_polyp(list(counts)), protocol)


def _count(
    predictions: Path, measure: Callable | None, pair: tuple[Frame, Path | None]
) -> tuple[FrameCounts, bool] | str:
    """A frame's counts and whether its map had to be resized, or its problem."""
    frame, path = pair
    if frame.mask is None and not frame.polyp_free:
        return f"{frame.image}: has no mask."
    if path is None:
        return f"{frame.mask or frame.image}: has no prediction in {predictions}."
    try:
        levels, _ = stored_values(open_image(path))
        labels = labels_of(frame, "mask", None, levels.shape)
    except UserError as error:
        return str(error)
    if is_resized := levels.shape != labels.shape:
        levels = cv2.resize(levels, labels.shape[::-1], interpolation=cv2.INTER_LINEAR)
    counts = count_frame(frame.name, frame.patient or frame.procedure, levels, labels)
    if measure and counts.polyp.any():
        counts = replace(counts, structure=measure(levels, labels == POLYP, counts))
    return counts, is_resized


def _index_folder(folder: Path) -> tuple[dict[str, Path], list[str]]:
    """The files of a folder, or of its masks/ if it has one, as the output of `predict` does."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder." if folder.exists() else f"{folder} does not exist.")
    return index_images(find_subfolder(folder, "mask") or folder)


def _list_masks(folder: Path) -> Listing:
    files, collisions = _index_folder(folder)
    frames = [Frame(name, path, mask=path, patient=patient_of_clip(name)) for name, path in files.items()]
    return Listing(folder, frames, collisions)


def _read_ones_as_polyp(frames: list[FrameCounts]) -> list[FrameCounts]:
    """A set in which no value exceeds 1 holds class indices. One such file could be a faint probability map."""
    if any(frame.polyp[2:].any() or frame.background[2:].any() for frame in frames):
        return frames
    swap = np.array([0, 255, *range(2, 255), 1])
    return [replace(frame, background=frame.background[swap], polyp=frame.polyp[swap]) for frame in frames]
