"""Decoding image files: upright, within a size limit, and never in part."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from mmpolyp.errors import UserError
from mmpolyp.storage import write_whole

MAX_PIXELS = 100_000_000
JPEG_FORMATS = ("JPEG", "MPO")
_FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP")
_ORIENTATION_KEYS = frozenset({"exif", "xmp", "Raw profile type exif", "XML:com.adobe.xmp"})

# MAX_PIXELS is the limit; Pillow would warn a little below it.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)


def open_image(path: Path, preview: int | None = None) -> Image.Image:
    """The decoded file, turned as its EXIF orientation says.

    With `preview`, a JPEG may come as grey and reduced to that side, which is quicker and still reads it all.
    `info["full_size"]` is the upright width and height in any case.
    """
    try:
        image = _decode(path, preview)
        image.info.setdefault("full_size", image.size)
        return image
    except Image.DecompressionBombError:
        raise UserError(f"{path}: over {MAX_PIXELS // 10**6} megapixels. Reduce it.") from None
    except FileNotFoundError:
        raise UserError(f"{path}: no such file.") from None
    except UnidentifiedImageError:
        raise UserError(f"{path}: not a JPEG, PNG, BMP, TIFF or WebP image. Replace or remove it.") from None
    except Exception as error:  # decoders raise many types on damaged files
        raise UserError(f"{path}: cannot be read ({error}). Replace or remove it.") from None


def _decode(path: Path, preview: int | None) -> Image.Image:
    try:
        with Image.open(path, formats=_FORMATS) as image:
            _check_size(*image.size)
            if preview and image.format in JPEG_FORMATS:
                is_on_its_side = not _ORIENTATION_KEYS.isdisjoint(image.info) and image.getexif().get(
                    ExifTags.Base.Orientation
                ) in (5, 6, 7, 8)
                image.info["full_size"] = image.size[::-1] if is_on_its_side else image.size
                image.draft("L", (preview, preview))
            image.load()
            if image.format not in ("JPEG", "PNG") or not _ORIENTATION_KEYS.isdisjoint(image.info):
                ImageOps.exif_transpose(image, in_place=True)
            return image
    except UnidentifiedImageError:
        if path.suffix.lower() not in (".tif", ".tiff"):
            raise
    # CVC-ClinicDB's frames hold RGB but are tagged as grey: Pillow refuses them and OpenCV drops the colour.
    import tifffile

    with tifffile.TiffFile(path) as tiff:
        page = tiff.pages.first
        _check_size(page.imagewidth, page.imagelength)
        return Image.fromarray(to_8_bit(page.asarray()))


def _check_size(width: int, height: int) -> None:
    if width * height > MAX_PIXELS:
        raise Image.DecompressionBombError


def to_8_bit(pixels: np.ndarray) -> np.ndarray:
    """Scale 16-bit values and floats of 0 to 1. Bytes that were only stored in a wider type stay as they are."""
    if pixels.dtype == np.uint8:
        return pixels
    peak = pixels.max(initial=0)
    if pixels.dtype.kind in "bf" and peak <= 1:
        pixels = np.rint(pixels * 255.0)
    elif peak > 255:
        pixels = pixels // 256
    return pixels.clip(0, 255).astype(np.uint8)


def is_wide_grey(image: Image.Image) -> bool:
    """Pillow's `convert` clips these modes at 255, where `to_8_bit` scales them."""
    return image.mode.startswith(("I", "F"))


def to_rgb(image: Image.Image) -> np.ndarray:
    if is_wide_grey(image):
        image = Image.fromarray(to_8_bit(np.asarray(image)))
    return np.array(image if image.mode == "RGB" else image.convert("RGB"))


def read_image(path: Path) -> np.ndarray:
    """An upright frame as uint8 RGB, (height, width, 3)."""
    return to_rgb(open_image(path))


def resize_image(image: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """To `size` (height, width), averaging when it shrinks, so that fine detail does not alias."""
    shrinks = size[0] <= image.shape[0] and size[1] <= image.shape[1]
    return cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def write_image(path: Path, pixels: np.ndarray) -> None:
    """Save uint8 grey or RGB in the format that the extension names."""
    stored = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    write_whole(path, cv2.imencode(path.suffix, stored)[1].tobytes())
