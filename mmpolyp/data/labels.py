"""The one label decoder: mask and scribble files to 0 (background), 1 (polyp) and 255 (unlabelled)."""

from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

import cv2
import numpy as np
from PIL import Image

from mmpolyp.data.images import JPEG_FORMATS, is_wide_grey, open_image, to_8_bit, write_image
from mmpolyp.errors import UserError

BACKGROUND, POLYP, UNLABELLED = 0, 1, 255

LabelKind = Literal["mask", "scribble"]
Encoding = Mapping[str, int]
"""The stored value of "unlabelled", "background" and "polyp" in a set's scribbles."""

LABEL_OF_ROLE = {"unlabelled": UNLABELLED, "background": BACKGROUND, "polyp": POLYP}
_JPEG_NOISE = 16


class Values(NamedTuple):
    """What a label file holds."""

    present: frozenset[int]
    commonest: int


def summarise_values(values: np.ndarray | Image.Image) -> Values:
    counts = count_values(values)
    return _shared(Values(frozenset(np.flatnonzero(counts).tolist()), int(counts.argmax())))


@lru_cache(maxsize=64)
def _shared(values: Values) -> Values:
    """Most files of a set are alike, and one object serves them all."""
    return values


def read_labels(path: Path, kind: LabelKind, encoding: Encoding | None) -> np.ndarray:
    if kind == "mask":
        return read_mask(path)
    assert encoding is not None
    return decode_scribble(path, read_scribble_values(path), encoding)


def read_mask(path: Path) -> np.ndarray:
    """A dense mask. Any of the usual ways to save one gives the same labels."""
    image = open_image(path)
    values, _ = stored_values(image)
    present = np.flatnonzero(count_values(values)).tolist()
    if image.format in JPEG_FORMATS:
        split_at = 128
        unclear = 0 < present[-1] < 128 and (present[-1] > _JPEG_NOISE or np.mean(values > 0) > 0.01)
    else:
        split_at = 1 if len(present) == 2 and present[0] == 0 else min(present[-1], 128) or 1
        three_classes = present in ([0, 1, 255], [0, 127, 255], [0, 128, 255])
        unclear = three_classes or (present[-1] < 128 and split_at > 1)
    if unclear:
        raise UserError(
            f"{path}: holds the values {describe_values(present)}, so it is not clear what is polyp. "
            "Save a mask as a PNG of 0 and 255; strokes belong with the scribbles."
        )
    return (values >= split_at).astype(np.uint8)


def read_scribble_values(path: Path) -> Image.Image:
    """A scribble's stored values, a byte a pixel. What they mean is a property of the set: see `encodings`."""
    image = open_image(path)
    if image.format in JPEG_FORMATS:
        raise UserError(
            f"{path}: is a JPEG, whose compression smears strokes into other labels. "
            "Export it again from its source as a PNG."
        )
    if image.mode == "L" or (image.mode == "P" and not _is_grey(_used_colours(image))):
        return image
    values, is_grey = stored_values(image)
    if not is_grey:
        raise UserError(f"{path}: has coloured strokes. Save them as grey: 127 background, 255 polyp, on 0.")
    return Image.fromarray(values)


def decode_scribble(path: Path, values: Image.Image, encoding: Encoding) -> np.ndarray:
    check_scribble_values(path, summarise_values(values), encoding)
    table = np.full(256, UNLABELLED, np.uint8)
    for role, value in encoding.items():
        table[value] = LABEL_OF_ROLE[role]
    return cv2.LUT(np.asarray(values), table)


def check_scribble_values(path: Path, values: Values, encoding: Encoding) -> None:
    if strays := sorted(values.present - set(encoding.values())):
        raise UserError(
            f"{path}: holds {describe_values(strays)}, outside the set's encoding "
            f"({describe_encoding(encoding)}). Save it with those values alone, without smoothing."
        )


def write_labels(path: Path, labels: np.ndarray, encoding: Encoding) -> None:
    table = np.zeros(256, np.uint8)
    table[[LABEL_OF_ROLE[role] for role in encoding]] = list(encoding.values())
    write_image(path, cv2.LUT(labels, table))


def stored_values(image: Image.Image) -> tuple[np.ndarray, bool]:
    """One uint8 a pixel, the brightest channel, and whether the file was grey to begin with."""
    if image.mode in ("1", "L") or is_wide_grey(image):
        return to_8_bit(np.asarray(image)), True
    if image.mode == "P":
        colours = _used_colours(image)
        if not _is_grey(colours) and colours.any(axis=1).all():  # a class palette in which nothing is black
            return np.asarray(image), False
    pixels = np.asarray(image.convert("RGBA"))
    red, green, blue, alpha = cv2.split(pixels)
    values = np.maximum(np.maximum(red, green), blue)
    if alpha.min() < alpha.max():  # paint on a clear layer, which is all there is to see if it is black
        paint = values if values.any() else np.uint8(255)
        values = np.where(alpha > alpha.max() // 2, paint, np.uint8(0))
    elif alpha.max() == 0 and values.min() == values.max():
        values = alpha
    return values, _is_grey(pixels)


def _used_colours(image: Image.Image) -> np.ndarray:
    palette = np.zeros(256 * 3, np.uint8)
    stored = image.getpalette("RGB") or []
    palette[: len(stored)] = stored
    return palette.reshape(256, 3)[count_values(image) > 0]


def _is_grey(colours: np.ndarray) -> bool:
    return np.array_equal(colours[..., 0], colours[..., 1]) and np.array_equal(colours[..., 0], colours[..., 2])


def count_values(values: np.ndarray | Image.Image) -> np.ndarray:
    """How many pixels of a uint8 map hold each of the 256 values."""
    return np.array((values if isinstance(values, Image.Image) else Image.fromarray(values)).histogram())


def describe_values(values: list[int]) -> str:
    return ", ".join(map(str, values)) if len(values) <= 8 else f"{len(values)} levels up to {values[-1]}"


def describe_encoding(encoding: Encoding) -> str:
    return ",".join(f"{role}={value}" for role, value in encoding.items())
