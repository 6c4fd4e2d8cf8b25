"""A video with its tracked polyps drawn in: upright H.264, at the source's times, with none of its tags or sound."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image, ImageDraw

from mmpolyp.data.sheets import OUTLINE_COLOUR, font, line_width
from mmpolyp.data.video import VideoFacts, VideoFrame
from mmpolyp.deploy.polyps import UNCERTAIN, Polyp
from mmpolyp.storage import whole_file

_TICK = Fraction(1, 90_000)
_BT709, _LIMITED_RANGE = 1, 1


def draw_tracks(rgb: np.ndarray, polyps: Mapping[int, Polyp]) -> np.ndarray:
    """In place. `polyps` are by track number."""
    for number, polyp in polyps.items():
        cv2.polylines(rgb, [polyp.outline], True, OUTLINE_COLOUR, line_width(rgb.shape), cv2.LINE_AA)
        caption = f"#{number} {polyp.label or ''}".strip()
        if polyp.probabilities and polyp.label != UNCERTAIN:
            caption += f" {max(polyp.probabilities.values()):.2f}"
        tag = _tag(caption, max(rgb.shape[0] // 32, 10))[: rgb.shape[0], : rgb.shape[1]]
        top, left = max(polyp.box.y - len(tag), 0), min(polyp.box.x, rgb.shape[1] - tag.shape[1])
        rgb[top : top + tag.shape[0], left : left + tag.shape[1]] = tag
    return rgb


def _tag(text: str, size: int) -> np.ndarray:
    text = " ".join(text.split())
    tag = Image.new("RGB", (round(font(size).getlength(text)) + size // 2, round(1.3 * size)), OUTLINE_COLOUR)
    ImageDraw.Draw(tag).text((size // 4, 0), text, "black", font(size))
    return np.asarray(tag)


@contextmanager
def overlay_writer(path: Path, facts: VideoFacts) -> Iterator[Callable[[VideoFrame, Mapping[int, Polyp]], None]]:
    """An odd side gains a pixel, as players need even ones."""
    with whole_file(path) as partial, av.open(str(partial.absolute()), "w", format="mp4") as container:
        rate = Fraction(facts.rate).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, {"preset": "ultrafast", "crf": "23"})
        codec, last_tick = stream.codec_context, -1
        codec.width, codec.height = (side + side % 2 for side in facts.size)
        codec.pix_fmt, codec.time_base, codec.sample_aspect_ratio = "yuv420p", _TICK, facts.pixel_aspect
        codec.colorspace, codec.color_range = _BT709, _LIMITED_RANGE

        def write(frame: VideoFrame, polyps: Mapping[int, Polyp]) -> None:
            nonlocal last_tick
            rgb = draw_tracks(frame.rgb(), polyps)
            if rgb.shape[0] % 2 or rgb.shape[1] % 2:
                rgb = cv2.copyMakeBorder(rgb, 0, rgb.shape[0] % 2, 0, rgb.shape[1] % 2, cv2.BORDER_REPLICATE)
            picture = av.VideoFrame.from_numpy_buffer(rgb, "rgb24").reformat(
                codec.width, codec.height, "yuv420p", dst_colorspace=_BT709, dst_color_range=_LIMITED_RANGE
            )
            last_tick = max(round(frame.seconds / _TICK), last_tick + 1)
            picture.pts, picture.time_base = last_tick, _TICK
            container.mux(stream.encode(picture))

        yield write
        container.mux(stream.encode())
