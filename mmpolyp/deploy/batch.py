"""Running models over images and videos, to files."""

from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from mmpolyp.data.images import read_image, write_image
from mmpolyp.data.parallel import map_streams
from mmpolyp.data.sheets import outline
from mmpolyp.deploy.finder import PolypFinder
from mmpolyp.deploy.interfaces import BaseClassifier
from mmpolyp.deploy.outputs import RESULTS_FILE, TRACKS_FILE, Job, append_result, forget_results
from mmpolyp.errors import UserError
from mmpolyp.evaluation.counts import to_levels


@dataclass
class Outcome:
    images: int = 0
    video_frames: int = 0
    tracks: list[dict[str, Any]] = field(default_factory=list)
    """The lines of tracks.jsonl."""
    problems: list[str] = field(default_factory=list)
    """One for each file that could not be read to its end."""


def predict_files(
    jobs: Sequence[Job],
    out: Path,
    model: PolypFinder | BaseClassifier,
    probabilities: bool = False,
    streams: int = 1,
    overlays: bool = True,
) -> Outcome:
    """Write each job's files. An unreadable one does not stop the others.

    `streams` frames are worked on at once, so that decoding, inference and writing overlap.
    """
    images, videos = ([job for job in jobs if job.kind == kind] for kind in ("image", "video"))
    if videos and not isinstance(model, PolypFinder):
        raise UserError(f"{videos[0].source} is a video, so give the classifier as --classifier, not as --model.")

    def predict(job: Job) -> dict[str, Any] | str:
        try:
            rgb = read_image(job.source)
        except UserError as error:
            return str(error)
        size = {"width": rgb.shape[1], "height": rgb.shape[0]}
        if not isinstance(model, PolypFinder):
            return {**size, **asdict(model(rgb))}
        result = model(rgb)
        write_image(out / job.output("masks"), result.mask * np.uint8(255))
        if overlays:
            write_image(out / job.output("overlays"), outline(rgb, result.mask))
        if probabilities:
            write_image(out / job.output("probabilities"), to_levels(result.probability))
        return {**size, "mask": job.output("masks").as_posix(), "polyps": [polyp.record() for polyp in result.polyps]}

    forget_results(out, jobs)
    outcome = Outcome()
    for job, result in zip(images, map_streams("Predicting", predict, images, streams), strict=True):
        if isinstance(result, str):
            outcome.problems.append(result)
        else:
            append_result(out / RESULTS_FILE, job, result)
            outcome.images += 1
    if isinstance(model, PolypFinder):
        for job in videos:
            _predict_video(job, out, model, streams, overlays, outcome)
    return outcome


def _predict_video(job: Job, out: Path, finder: PolypFinder, streams: int, overlay: bool, outcome: Outcome) -> None:
    from mmpolyp.deploy.clips import Clip, Summary  # PyAV is slow to import
    from mmpolyp.deploy.overlay_video import draw_tracks, overlay_writer

    try:
        clip = Clip(job.source, finder, streams)
    except UserError as error:
        outcome.problems.append(str(error))
        return
    with overlay_writer(out / job.output("overlays"), clip.facts) if overlay else nullcontext() as write:
        for item in clip:
            if isinstance(item, Summary):
                picture = job.best_frame(item.number)
                item.best.polyp.label, item.best.polyp.probabilities = item.label, item.probabilities
                write_image(out / picture, draw_tracks(item.best_frame.rgb(), {item.number: item.best.polyp}))
                record = {**item.record(), "picture": picture.as_posix()}
                outcome.tracks.append(append_result(out / TRACKS_FILE, job, record))
            else:
                append_result(out / RESULTS_FILE, job, item.record())
                outcome.video_frames += 1
                if write:
                    write(item.frame, item.tracked)
    outcome.problems += [clip.problem] if clip.problem else []
