"""CVAT's own XML, for images and for video.

Frame numbers in it are those of the source video: CVAT applies a task's start frame and step as it exports.
"""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import iterparse

from mmpolyp.data.annotations.run_lengths import decode_cvat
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

TOOL = "CVAT"
EXPORT_ADVICE = 'In CVAT, export as "CVAT for images 1.1": its mask, COCO and YOLO formats drop the strokes.'
_KINDS: dict[str, ShapeKind] = {"polyline": "line", "points": "points", "polygon": "polygon"}


def read_cvat(path: Path) -> Iterator[Annotation]:
    meta, tracked = Element("meta"), dict[int, Annotation]()
    for element in _top_elements(path):
        if element.tag == "meta":
            meta = element
        elif element.tag == "image":
            yield _image(path, element, meta)
        elif element.tag == "track":
            _add_track(path, element, meta, tracked)
    yield from (tracked[index] for index in sorted(tracked))


def _top_elements(path: Path) -> Iterator[Element]:
    """The root's children, one in memory at a time."""
    try:
        with path.open("rb") as file:
            events = iterparse(file, ("start", "end"))
            root, depth = next(events)[1], 0
            if root.tag != "annotations":
                raise UserError(f"{path} is not CVAT's XML. {EXPORT_ADVICE}")
            for event, element in events:
                depth += 1 if event == "start" else -1
                if depth == 0:
                    yield element
                    root.clear()
    except DefusedXmlException:
        raise UserError(f"{path} was refused: it defines XML entities, which CVAT never does.") from None
    except UserError:
        raise
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise UserError(f"{path} is not whole XML ({error}). Export it again.") from None


def _image(path: Path, element: Element, meta: Element) -> Annotation:
    annotation = Annotation(f"{path}, image {element.get('name')}", TOOL)
    with noting_problem(annotation):
        annotation.image = element.attrib["name"].replace("\\", "/")
        annotation.size = as_size(element.attrib["width"], element.attrib["height"])
        if (match := re.fullmatch(r"frame_([0-9]+)", annotation.image)) and not _has_several_tasks(meta):
            annotation.video, annotation.video_frame = meta.findtext(".//source"), int(match[1])
        annotation.tags = [tag.attrib["label"] for tag in element.findall("tag")]
        annotation.shapes = [_shape(child, child.attrib["label"]) for child in element if child.tag != "tag"]
    return annotation


def _has_several_tasks(meta: Element) -> bool:
    return len(meta.findall("project/tasks/task")) > 1


def _add_track(path: Path, track: Element, meta: Element, frames: dict[int, Annotation]) -> None:
    """Only key frames were drawn on. Between them CVAT interpolates, and a stroke soon drifts off its polyp."""
    if _has_several_tasks(meta) or meta.findtext(".//mode") == "annotation":
        raise UserError(
            f"{path} has tracks of several tasks, or of a task made from images, so its frame numbers name no frame. "
            'Export each task by itself, as "CVAT for images 1.1".'
        )
    for element in track:
        if element.get("outside") == "1" or element.get("keyframe") == "0" or element.tag == "attribute":
            continue
        if not (number := element.get("frame", "")).isdecimal():
            raise UserError(f"{path}: track {track.get('id')} has a shape with no frame number. Export it again.")
        first = Annotation(f"{path}, frame {number}", TOOL, f"frame_{int(number):06}", video_frame=int(number))
        annotation = frames.setdefault(int(number), first)
        with noting_problem(annotation):
            annotation.video = meta.findtext(".//source")
            if (size := meta.find(".//original_size")) is not None:
                annotation.size = as_size(size.findtext("width"), size.findtext("height"))
            annotation.shapes.append(_shape(element, track.attrib["label"]))


def _shape(element: Element, label: str) -> Shape:
    def numbers(*names: str) -> list[float]:
        return [float(element.attrib[name]) for name in names]

    if element.tag in _KINDS:
        pairs = [pair.split(",") for pair in element.attrib["points"].strip("; ").split(";")]
        return Shape(label, _KINDS[element.tag], as_points(pairs))
    if element.tag == "mask":
        patch = partial(decode_cvat, element.attrib["rle"], *as_size(*numbers("width", "height")))
        return Shape(label, "brush", as_points([numbers("left", "top")]), patch)
    if element.tag == "ellipse":
        x, y, *radii = numbers("cx", "cy", "rx", "ry")
        return Shape(
            label, "polygon", ellipse(np.array([x, y]), (radii[0], radii[1]), float(element.get("rotation", 0)))
        )
    if element.tag == "box":
        return Shape(label, "box", as_points([numbers("xtl", "ytl"), numbers("xbr", "ybr")]))
    raise UserError(f"has a {element.tag}, which is not read. Draw it as a polyline or a polygon.")


def write_cvat(path: Path, frames: Sequence[Outlines]) -> None:
    """For "Upload annotations" as "CVAT 1.1", in a task of these images, which CVAT numbers in order of name."""
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    for number, frame in enumerate(sorted(frames, key=lambda frame: frame.image)):
        width, height = map(str, frame.size)
        image = SubElement(root, "image", id=str(number), name=frame.image, width=width, height=height)
        for polygon in frame.polygons:
            points = ";".join(f"{x:.2f},{y:.2f}" for x, y in polygon)
            SubElement(image, "polygon", label=SUGGESTED, source="auto", occluded="0", points=points, z_order="0")
    ElementTree.indent(root)
    write_whole(path, ElementTree.tostring(root, "utf-8", xml_declaration=True))
