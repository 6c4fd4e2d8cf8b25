"""Label Studio's JSON export: brushes, polygons, key points and choices."""

import codecs
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, quote, unquote, urlsplit

import ijson
import numpy as np

from mmpolyp.data.annotations.run_lengths import decode_label_studio
from mmpolyp.data.annotations.shapes import SUGGESTED, Annotation, Outlines, Shape, as_points, as_size, noting_problem
from mmpolyp.errors import UserError
from mmpolyp.storage import write_whole

TOOL = "Label Studio"
_INTERFACE = f"""<View>
  <Image name="image" value="$image" zoom="true"/>
  <BrushLabels name="strokes" toName="image">
    <Label value="polyp" background="#fff000"/>
    <Label value="background" background="#0078ff"/>
  </BrushLabels>
  <PolygonLabels name="outlines" toName="image">
    <Label value="{SUGGESTED}" background="#00ff60"/>
    <Label value="polyp" background="#fff000"/>
  </PolygonLabels>
  <Choices name="frame" toName="image"><Choice value="polyp-free"/></Choices>
</View>
"""


def read_label_studio(path: Path) -> Iterator[Annotation]:
    """A list of tasks, one in memory at a time."""
    with path.open("rb") as file:
        file.seek(3 if file.read(3) == codecs.BOM_UTF8 else 0)
        try:
            for number, task in enumerate(ijson.items(file, "item", use_float=True), start=1):
                yield read_task(path, task, number)
        except (ijson.JSONError, UnicodeDecodeError) as error:
            raise UserError(f"{path} is not whole JSON ({str(error).splitlines()[0]}). Export it again.") from None


def read_task(path: Path, task: Any, number: int = 1) -> Annotation:
    if not isinstance(task, Mapping) or "data" not in task:
        raise UserError(f'{path} holds no Label Studio tasks. In Label Studio, export as "JSON", not "JSON-MIN".')
    annotation = Annotation(f"{path}, task {task.get('id', number)}", TOOL)
    with noting_problem(annotation):
        annotation.image = _file_name(task["data"].get("image") or next(iter(task["data"].values()), ""))
        done = [each for each in task.get("annotations") or () if not each.get("was_cancelled")]
        ranked = sorted(done, key=lambda each: (bool(each.get("ground_truth")), each.get("updated_at") or ""))
        for result in ranked[-1]["result"] if ranked else ():
            _add_result(annotation, result)
    return annotation


def _file_name(reference: str) -> str:
    """From an upload's URL, a local file's `?d=`, a bucket's URL or a plain path."""
    if not reference.startswith("/data/") and "://" not in reference:
        return reference.replace("\\", "/")
    url = urlsplit(reference.replace("+", "%2B"))
    return parse_qs(url.query).get("d", [unquote(url.path)])[0].replace("\\", "/")


def _add_result(annotation: Annotation, result: Mapping[str, Any]) -> None:
    kind, value = result["type"].lower(), result.get("value") or {}
    if kind == "choices":
        annotation.tags += map(str, value["choices"])
    if not kind.endswith("labels"):  # a note, a relation, or the unlabelled half of a region
        return
    annotation.size = size = as_size(result["original_width"], result["original_height"])
    from_percent = np.array(size) / 100
    for label in map(str, value.get(kind) or ["(no label)"]):
        if "rle" in value:
            shape = Shape(label, "brush", np.zeros((1, 2)), partial(decode_label_studio, value["rle"], *size))
        elif "points" in value:
            shape = Shape(label, "polygon", as_points(value["points"] * from_percent))
        elif "height" in value:
            shape = Shape(label, "box", as_points([[value["x"], value["y"]]] * from_percent))
        elif "x" in value and "radiusX" not in value:
            shape = Shape(label, "points", as_points([[value["x"], value["y"]]] * from_percent))
        else:
            raise UserError(f"has a region of type {kind}, which is not read. Draw it with the brush or as a polygon.")
        annotation.shapes.append(shape)


def write_label_studio(path: Path, frames: Sequence[Outlines]) -> None:
    """Tasks with predictions, for images served as local files, and beside them the interface that they need."""

    def result(frame: Outlines, polygon: np.ndarray, number: int) -> dict[str, Any]:
        return {
            "id": f"outline{number}",
            "type": "polygonlabels",
            "from_name": "outlines",
            "to_name": "image",
            "original_width": frame.size[0],
            "original_height": frame.size[1],
            "value": {"points": (100 * polygon / frame.size).tolist(), "closed": True, "polygonlabels": [SUGGESTED]},
        }

    tasks = [
        {
            "data": {"image": f"/data/local-files/?d=images/{quote(frame.image)}"},
            "predictions": [
                {
                    "model_version": "mmpolyp",
                    "result": [result(frame, each, n) for n, each in enumerate(frame.polygons)],
                }
            ],
        }
        for frame in frames
    ]
    write_whole(path, json.dumps(tasks).encode())
    write_whole(path.with_name(f"{path.stem}-interface.txt"), _INTERFACE.encode())
