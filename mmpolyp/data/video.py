"""Decoding a video file: frames in the order shown, upright, with their numbers and times."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

from mmpolyp.data.images import MAX_PIXELS
from mmpolyp.errors import UserError

_MAX_RATE, _SLACK_SECONDS = 120, 0.5
# Playlists and the like can name other files and hosts, so only formats that hold their own frames are opened.
_OPTIONS = {
    "format_whitelist": "asf,avi,h264,hevc,matroska,mov,mpeg,mpegts,mpegvideo,mxf",
    "protocol_whitelist": "file",
}


@dataclass(frozen=True)
class VideoFrame:
    index: int
    seconds: float
    decoded: av.VideoFrame

    @property
    def quarter_turns(self) -> int:
        return round(self.decoded.rotation / 90)

    @property
    def size(self) -> tuple[int, int]:
        """Upright width and height."""
        width, height = self.decoded.width, self.decoded.height
        return (height, width) if self.quarter_turns % 2 else (width, height)

    def rgb(self, longest_side: int | None = None) -> np.ndarray:
        scale = min(1, (longest_side or np.inf) / max(self.decoded.width, self.decoded.height))
        width, height = (max(round(side * scale), 1) for side in (self.decoded.width, self.decoded.height))
        converted = self.decoded.reformat(width, height, "rgb24", interpolation="AREA")
        pixels = np.rot90(converted.to_ndarray(), self.quarter_turns)
        return pixels.copy() if converted is self.decoded else np.ascontiguousarray(pixels)


@dataclass(frozen=True)
class VideoFacts:
    size: tuple[int, int]
    pixel_aspect: Fraction
    rate: float
    """Frames a second, on average."""
    frames: int
    """An estimate, or 0."""

    @classmethod
    def of(cls, path: Path) -> "VideoFacts":
        if (first := next(read_whole_video(path), None)) is None:
            raise UserError(f"{path}: holds no frame that can be decoded.")
        with _opened(path) as container:
            stream = container.streams.video[0]
            rate = min(float(stream.average_rate or stream.guessed_rate or 25), _MAX_RATE)
            aspect = Fraction(str(stream.sample_aspect_ratio or 1)) ** (-1 if first.quarter_turns % 2 else 1)
            return cls(
                first.size, aspect, rate, stream.frames or round(rate * (container.duration or 0) / av.time_base)
            )


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    if not path.is_file():
        raise UserError(f"{path}: no such file.")
    try:
        with av.open(str(path.absolute()), options=_OPTIONS) as container:
            if not container.streams.video:
                raise UserError(f"{path}: holds no video.")
            if (codec := container.streams.video[0].codec_context) is None:
                raise UserError(f"{path}: is damaged, or its codec is unknown. Export it again as MP4.")
            if codec.width * codec.height > MAX_PIXELS:
                raise UserError(f"{path}: its frames are over {MAX_PIXELS // 10**6} megapixels.")
            codec.thread_type = "AUTO"
            yield container
    except av.FFmpegError as error:
        raise UserError(f"{path}: cannot be read as a video ({error.strerror}). Export it again as MP4.") from None


def duration(path: Path) -> float:
    """In seconds. A file that does not state it is decoded to find out."""
    with _opened(path) as container:
        if container.duration:
            return container.duration / av.time_base
    return max((frame.seconds for frame in read_video(path)), default=0)


def read_video(path: Path, keyframes_only: bool = False) -> Iterator[VideoFrame]:
    """Times count from the first frame. With `keyframes_only`, the numbers count those alone."""
    with _opened(path) as container:
        stream = container.streams.video[0]
        if keyframes_only:
            stream.codec_context.skip_frame = "NONKEY"
        yield from _numbered(container.decode(stream), stream)


def read_whole_video(path: Path) -> Iterator[VideoFrame]:
    """A file that is damaged or cut short gives its frames up to the break, and then an error."""
    with _opened(path) as container:
        stream, count, seconds = container.streams.video[0], 0, 0.0
        try:
            for frame in _numbered(_up_to_a_break(container, stream), stream):
                count, seconds = count + 1, frame.seconds
                yield frame
        except (av.FFmpegError, EOFError):
            raise UserError(f"{path}: is damaged or cut short after {count} frames, at {seconds:.1f} s.") from None


def _up_to_a_break(container: av.container.InputContainer, stream: av.VideoStream) -> Iterator[av.VideoFrame]:
    decoded_to, ends = -np.inf, 0.0
    for packet in container.demux():
        if packet.is_corrupt:
            break
        if packet.pts is not None:
            ends = max(ends, float((packet.pts + (packet.duration or 0)) * packet.time_base))
        if packet.stream is stream and packet.size:
            decoded_to = decoded_to if packet.dts is None else packet.dts
            yield from stream.decode(packet)
    else:
        if not ends or ends > (container.duration or 0) / av.time_base - _SLACK_SECONDS:
            yield from stream.decode()
            return
    # Frames are stored out of order, so one that is due later may follow a lost one, and would get its number.
    yield from (frame for frame in stream.decode() if frame.pts is not None and frame.pts <= decoded_to)
    raise EOFError


def _numbered(frames: Iterable[av.VideoFrame], stream: av.VideoStream) -> Iterator[VideoFrame]:
    start = None
    for index, decoded in enumerate(frames):
        seconds = index / float(stream.guessed_rate or 25) if decoded.time is None else decoded.time
        start = seconds if start is None else start
        yield VideoFrame(index, seconds - start, decoded)
