"""A video as a stream of frames with tracked polyps, and of each polyp's summary once it has left the view."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from mmpolyp.data.parallel import map_streams
from mmpolyp.data.video import VideoFacts, VideoFrame, read_whole_video
from mmpolyp.deploy.finder import PolypFinder
from mmpolyp.deploy.polyps import Polyp, verdict
from mmpolyp.deploy.tracks import Track, Tracker, scene_of
from mmpolyp.errors import UserError

_ANALYSED_SIDE = 768
_SECONDS_BETWEEN_CROPS = 0.2
_SURENESS = 0.3
"""Of the way from the mask's threshold to 1. Specks that barely pass the threshold stay below it, and polyps do not."""


@dataclass
class Sighting:
    polyp: Polyp
    quality: float
    """Larger for a polyp that is sure, large and sharp."""
    track: Track | None = None

    @property
    def number(self) -> int | None:
        return self.track.number if self.track else None


@dataclass
class SeenFrame:
    frame: VideoFrame
    sightings: list[Sighting]
    scene: np.ndarray | None = None

    @property
    def tracked(self) -> dict[int, Polyp]:
        return {each.number: each.polyp for each in self.sightings if each.number}

    def record(self) -> dict[str, Any]:
        polyps = [
            {**each.polyp.record(), "track": each.number, "outline": _corners(each.polyp)} for each in self.sightings
        ]
        moment = {"frame": self.frame.index, "seconds": round(self.frame.seconds, 6)}
        return {**moment, **dict(zip(("width", "height"), self.frame.size, strict=True)), "polyps": polyps}


@dataclass
class Summary:
    number: int
    first: VideoFrame
    last: VideoFrame
    best_frame: VideoFrame
    best: Sighting
    frames: int = 0
    probability_sum: float = 0
    crops: int = 0
    class_sums: Counter[str] = field(default_factory=Counter)
    next_crop_seconds: float = 0
    label: str | None = None

    @property
    def probabilities(self) -> dict[str, float]:
        return {name: total / self.crops for name, total in self.class_sums.items()}

    def record(self) -> dict[str, Any]:
        moments = {"first": self.first, "last": self.last, "best": self.best_frame}
        classes = {"label": self.label, "probabilities": self.probabilities} if self.label else {}
        return {
            "track": self.number,
            **{f"{name}_frame": frame.index for name, frame in moments.items()},
            **{f"{name}_seconds": round(frame.seconds, 6) for name, frame in moments.items()},
            "frames": self.frames,
            "probability": round(self.probability_sum / self.frames, 4),
            "box": list(self.best.polyp.box),
            **classes,
        }


class Clip:
    """Iterate over it once. If the file breaks off, all that came before is given, and `problem` says so."""

    def __init__(self, path: Path, finder: PolypFinder, streams: int = 1) -> None:
        self.path, self.finder, self.streams = path, finder, streams
        self.facts = VideoFacts.of(path)
        self.problem: str | None = None
        self._tracker = Tracker(self.facts.rate)

    def __iter__(self) -> Iterator[SeenFrame | Summary]:
        summaries: dict[Track, Summary] = {}
        analysed = map_streams(self.path.name, self._analyse, self._frames(), self.streams, self.facts.frames)
        for seen in self._linked(analysed):
            for sighting in seen.sightings:
                if (track := sighting.track) and track.number:
                    if track not in summaries:
                        summaries[track] = Summary(track.number, seen.frame, seen.frame, seen.frame, sighting)
                    self._add(summaries[track], seen.frame, sighting)
            yield seen
            for track in [track for track in summaries if self._tracker.has_ended(track, seen.frame.index)]:
                yield summaries.pop(track)
        yield from summaries.values()

    def _frames(self) -> Iterator[VideoFrame]:
        try:
            yield from read_whole_video(self.path)
        except UserError as error:
            self.problem = str(error)

    def _analyse(self, frame: VideoFrame) -> SeenFrame:
        small, (width, height) = frame.rgb(_ANALYSED_SIDE), frame.size
        sightings = [
            Sighting(polyp.scaled(width / small.shape[1], height / small.shape[0]), _quality(polyp, small))
            for polyp in self.finder.segmenter(small).polyps
        ]
        return SeenFrame(frame, sightings, scene_of(small) if sightings else None)

    def _linked(self, analysed: Iterable[SeenFrame]) -> Iterator[SeenFrame]:
        """Each frame waits until its tracks are confirmed or dropped."""
        waiting = deque[SeenFrame]()
        least = _SURENESS + (1 - _SURENESS) * self.finder.segmenter.threshold
        for seen in analysed:
            sure = [each for each in seen.sightings if each.polyp.probability >= least]
            tracks = self._tracker.link(seen.frame.index, [each.polyp.box for each in sure], seen.scene)
            for sighting, track in zip(sure, tracks, strict=True):
                sighting.track = track
            waiting.append(seen)
            if len(waiting) >= self._tracker.delay:
                yield waiting.popleft()
        yield from waiting

    def _add(self, summary: Summary, frame: VideoFrame, sighting: Sighting) -> None:
        """The polyp gets the class that its track has so far."""
        summary.last, summary.frames = frame, summary.frames + 1
        summary.probability_sum += sighting.polyp.probability
        if sighting.quality > summary.best.quality:
            summary.best_frame, summary.best = frame, sighting
        if not self.finder.classifier:
            return
        if frame.seconds >= summary.next_crop_seconds:
            summary.class_sums.update(self.finder.classify(frame.rgb(), sighting.polyp))
            summary.crops, summary.next_crop_seconds = summary.crops + 1, frame.seconds + _SECONDS_BETWEEN_CROPS
            summary.label = verdict(summary.probabilities, self.finder.min_confidence)
        sighting.polyp.label, sighting.polyp.probabilities = summary.label, summary.probabilities


def _corners(polyp: Polyp) -> list[list[int]]:
    return cv2.approxPolyDP(polyp.outline, max(polyp.box[2:]) / 100, True)[:, 0].tolist()


def _quality(polyp: Polyp, rgb: np.ndarray) -> float:
    detail = cv2.meanStdDev(cv2.Laplacian(polyp.box.crop(rgb)[..., 1], cv2.CV_16S))[1].item()
    return polyp.probability * (polyp.pixels * detail) ** 0.5
