"""Decoding a video file: frames in the order shown, upright, with their numbers and times."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from mmpolyp.data.images import MAX_PIXELS
from mmpolyp.errors import UserError

VIDEO_SUFFIXES = frozenset(
    {".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ts", ".webm", ".wmv"}
)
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

    def rgb(self, longest_side: int | None = None) -> np.ndarray:
        scale = min(1, (longest_side or np.inf) / max(self.decoded.width, self.decoded.height))
        width, height = (max(round(side * scale), 1) for side in (self.decoded.width, self.decoded.height))
        pixels = self.decoded.reformat(width, height, "rgb24", interpolation="AREA").to_ndarray()
        return np.ascontiguousarray(np.rot90(pixels, round(self.decoded.rotation / 90)))


@contextmanager
def _opened(path: Path) -> Iterator[av.container.InputContainer]:
    if not path.is_file():
        raise UserError(f"{path}: no such file.")
    try:
        with av.open(str(path.absolute()), options=_OPTIONS) as container:
            if not container.streams.video:
                raise UserError(f"{path}: holds no video.")
            codec = container.streams.video[0].codec_context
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
        start = None
        for index, decoded in enumerate(container.decode(stream)):
            seconds = index / float(stream.guessed_rate or 25) if decoded.time is None else decoded.time
            start = seconds if start is None else start
            yield VideoFrame(index, seconds - start, decoded)
