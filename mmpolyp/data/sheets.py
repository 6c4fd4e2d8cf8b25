"""Contact sheets: many frames on one picture, with their labels drawn in."""

import io
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from PIL.PngImagePlugin import PngInfo

from mmpolyp.data.geometry import resize_labels
from mmpolyp.data.images import resize_image
from mmpolyp.data.labels import BACKGROUND, POLYP, UNLABELLED
from mmpolyp.storage import write_whole

MAX_TILES = 48
_MARK = b"mmpolyp contact sheet"
POLYP_COLOUR, BACKGROUND_COLOUR, OUTLINE_COLOUR = (255, 240, 0), (0, 120, 255), (0, 255, 96)
LABEL_COLOUR = (255, 255, 255)
_SIDE, _CAPTION, _COLUMNS, _GAP = 192, 16, 8, 4

Item = TypeVar("Item")


def spread(items: Sequence[Item], most: int = MAX_TILES) -> list[Item]:
    """Evenly from first to last."""
    return [items[round(place)] for place in np.linspace(0, len(items) - 1, min(most, len(items)))]


def outline(rgb: np.ndarray, mask: np.ndarray, colour: tuple[int, int, int] = OUTLINE_COLOUR) -> np.ndarray:
    """The frame with a line around each polyp, which leaves its surface as it is. Mucosa is never this green."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    return cv2.drawContours(rgb.copy(), contours, -1, colour, line_width(mask.shape), cv2.LINE_AA)


def line_width(shape: tuple[int, ...]) -> int:
    return max(round(max(shape[:2]) / 300), 1)


def tile(rgb: np.ndarray, caption: str, labels: np.ndarray | None = None) -> np.ndarray:
    """A mask is outlined. Polyp strokes are yellow and background strokes blue."""
    scale = _SIDE / max(rgb.shape[:2])
    size = (max(round(rgb.shape[0] * scale), 1), max(round(rgb.shape[1] * scale), 1))
    small = resize_image(rgb, size)
    if labels is not None and (labels == UNLABELLED).any():
        strokes = resize_labels(labels, size)
        small[strokes == POLYP], small[strokes == BACKGROUND] = POLYP_COLOUR, BACKGROUND_COLOUR
    elif labels is not None:
        small = outline(small, resize_image(labels * np.uint8(255), size) > 127)
    canvas = Image.new("RGB", (_SIDE + _GAP, _SIDE + _CAPTION + _GAP), (32, 32, 32))
    canvas.paste(Image.fromarray(small), ((_SIDE - size[1]) // 2, _SIDE - size[0]))
    text = caption if len(caption) <= 32 else f"...{caption[-28:]}"
    ImageDraw.Draw(canvas).text((2, _SIDE + 2), " ".join(text.split()), (230, 230, 230), font(10))
    return np.asarray(canvas)


@cache
def font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's, found without its slow import. Pillow's own font has no accents."""
    spec = find_spec("matplotlib")
    return ImageFont.truetype(Path(str(spec and spec.origin)).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)


def write_sheet(path: Path, tiles: Sequence[np.ndarray], columns: int = _COLUMNS) -> None:
    columns = min(columns, len(tiles))
    padded = [*tiles, *[np.full_like(tiles[0], 32)] * (-len(tiles) % columns)]
    sheet = np.vstack([np.hstack(padded[start : start + columns]) for start in range(0, len(padded), columns)])
    stream, text = io.BytesIO(), PngInfo()
    text.add_text("comment", _MARK.decode())
    image_format = "PNG" if path.suffix.lower() == ".png" else "JPEG"
    Image.fromarray(sheet).save(stream, image_format, quality=90, subsampling=0, comment=_MARK, pnginfo=text)
    write_whole(path, stream.getvalue())


def is_sheet(path: Path) -> bool:
    """Whether `write_sheet` made the file, so that nothing is lost by replacing it."""
    with path.open("rb") as file:
        return _MARK in file.read(200)
