"""LabelMe: one JSON file an image."""

import base64
import io
import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from PIL import Image

from mmpolyp.data.annotations.shapes import (
    SUGGESTED,
    Annotation,
    Outlines,
    Shape,
    ShapeKind,
    as_points,
    as_size,
    ellipse,
    noting_problem,
)
from mmpolyp.errors import UserError
from mmpolyp.storage import write_whole

TOOL = "LabelMe"
_KINDS: dict[str, ShapeKind] = {
    "line": "line",
    "linestrip": "line",
    "point": "points",
    "points": "points",
    "polygon": "polygon",
    "rectangle": "box",
    "oriented_rectangle": "box",
}


def read_labelme(path: Path, content: Mapping[str, Any]) -> Annotation:
    annotation = Annotation(str(path), TOOL)
    with noting_problem(annotation):
        annotation.image = content["imagePath"].replace("\\", "/")
        if content.get("imageWidth") and content.get("imageHeight"):
            annotation.size = as_size(content["imageWidth"], content["imageHeight"])
        if content.get("imageData"):
            annotation.embedded = partial(base64.b64decode, content["imageData"])
        annotation.tags = [name for name, is_set in (content.get("flags") or {}).items() if is_set]
        annotation.shapes = [_shape(shape) for shape in content["shapes"]]
    return annotation


def _shape(shape: Mapping[str, Any]) -> Shape:
    label, kind, points = str(shape["label"]), shape.get("shape_type") or "polygon", as_points(shape["points"])
    if kind == "mask":
        return Shape(label, "brush", points.min(axis=0, keepdims=True), partial(_patch, shape["mask"]))
    if kind == "circle":
        radius = float(np.linalg.norm(points[1] - points[0]))
        return Shape(label, "polygon", ellipse(points[0], (radius, radius)))
    if kind not in _KINDS:
        raise UserError(f"has a shape of type {kind!r}, which is not read. Draw it as a line or a polygon.")
    return Shape(label, _KINDS[kind], points)


def _patch(encoded: str) -> np.ndarray:
    try:
        image = Image.open(io.BytesIO(base64.b64decode(encoded)), formats=["PNG"])
    except Image.DecompressionBombError as error:
        raise ValueError(error) from None
    as_size(*image.size)
    return np.asarray(image.convert("L")) > 0


def write_labelme(images: Path, frame: Outlines) -> None:
    """Beside the image, where LabelMe looks for it."""
    shapes = [
        {"label": SUGGESTED, "points": points.tolist(), "group_id": None, "shape_type": "polygon", "flags": {}}
        for points in frame.polygons
    ]
    content = {
        "version": "5.0.0",
        "flags": {"polyp-free": False},
        "shapes": shapes,
        "imagePath": PurePosixPath(frame.image).name,
        "imageData": None,
        "imageWidth": frame.size[0],
        "imageHeight": frame.size[1],
    }
    write_whole((images / frame.image).with_suffix(".json"), json.dumps(content, indent=1).encode())
