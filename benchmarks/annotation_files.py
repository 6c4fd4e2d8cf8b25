"""A scribbled set, written out as each annotation tool would export it.

Label Studio's brushes come from its own encoder: `pip install --no-deps label-studio-sdk`.
"""

import importlib.metadata
import json
import runpy
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.sax.saxutils import quoteattr

import cv2
import numpy as np
from skimage.graph import MCP_Geometric
from skimage.morphology import skeletonize

from mmpolyp.data.encodings import SUNSEG
from mmpolyp.data.labels import BACKGROUND, POLYP, read_labels

NAMES = {POLYP: "Lesion", BACKGROUND: "Mucosa"}
LABEL_OPTIONS = ["--labels", "Lesion=polyp", "Mucosa=background"]


@dataclass
class Drawing:
    image: Path
    size: tuple[int, int]
    lines: list[tuple[str, list[list[float]]]]
    brushes: list[tuple[str, list[int]]]


def centre_lines(stroke: np.ndarray) -> Iterator[np.ndarray]:
    """For each connected piece, the longest path in its skeleton, as rows of x and y."""
    count, pieces, boxes, _ = cv2.connectedComponentsWithStats(skeletonize(stroke).astype(np.uint8))
    for number, (x, y, width, height, _) in enumerate(boxes[1:count], start=1):
        piece = pieces[y : y + height, x : x + width] == number
        end = tuple(np.argwhere(piece)[0])
        for _ in range(2):
            search = MCP_Geometric(np.where(piece, 1.0, -1))
            end = np.unravel_index(np.where(piece, search.find_costs([end])[0], -1).argmax(), piece.shape)
        yield np.array(search.traceback(end))[:, ::-1] + (x, y)


def read_drawings(data: Path) -> list[Drawing]:
    brush = importlib.metadata.distribution("label-studio-sdk").locate_file("label_studio_sdk/converter/brush.py")
    encode = runpy.run_path(str(brush))["mask2rle"]
    drawings = []
    for image in sorted((data / "images").iterdir()):
        labels = read_labels(data / "scribbles" / f"{image.stem}.png", "scribble", SUNSEG)
        strokes = {name: labels == label for label, name in NAMES.items()}
        lines = [(name, (line + 0.5).tolist()) for name, stroke in strokes.items() for line in centre_lines(stroke)]
        brushes = [(name, encode(stroke.astype(np.uint8) * 255)) for name, stroke in strokes.items()]
        drawings.append(Drawing(image, (labels.shape[1], labels.shape[0]), lines, brushes))
    return drawings


def write_labelme(folder: Path, drawings: list[Drawing]) -> Path:
    (folder / "labelme").mkdir(parents=True, exist_ok=True)
    for drawing in drawings:
        content = {
            "shapes": [{"label": name, "shape_type": "linestrip", "points": line} for name, line in drawing.lines],
            "imagePath": f"..\\images\\{drawing.image.name}",
            "imageData": None,
            "imageWidth": drawing.size[0],
            "imageHeight": drawing.size[1],
        }
        (folder / "labelme" / f"{drawing.image.stem}.json").write_text(json.dumps(content))
    return folder / "labelme"


def write_cvat(folder: Path, drawings: list[Drawing]) -> Path:
    lines = ["<annotations><version>1.1</version>"]
    for number, drawing in enumerate(drawings):
        width, height = drawing.size
        lines.append(f'<image id="{number}" name={quoteattr(drawing.image.name)} width="{width}" height="{height}">')
        for name, line in drawing.lines:
            points = ";".join(f"{x:.2f},{y:.2f}" for x, y in line)
            lines.append(f'<polyline label="{name}" points="{points}"/>')
        lines.append("</image>")
    with zipfile.ZipFile(folder / "cvat.zip", "w") as archive:
        archive.writestr("annotations.xml", "\n".join([*lines, "</annotations>"]))
    return folder / "cvat.zip"


def write_label_studio(folder: Path, drawings: list[Drawing]) -> Path:
    def task(number: int, drawing: Drawing) -> str:
        size = dict(zip(("original_width", "original_height"), drawing.size, strict=True))
        results = [
            {"type": "brushlabels", **size, "value": {"format": "rle", "rle": rle, "brushlabels": [name]}}
            for name, rle in drawing.brushes
        ]
        image = f"/data/upload/1/{number:08x}-{drawing.image.name}"
        return json.dumps({"id": number, "data": {"image": image}, "annotations": [{"result": results}]})

    (folder / "label-studio.json").write_text(f"[{','.join(task(*each) for each in enumerate(drawings))}]")
    return folder / "label-studio.json"


WRITERS = {"LabelMe": write_labelme, "CVAT": write_cvat, "Label Studio": write_label_studio}
