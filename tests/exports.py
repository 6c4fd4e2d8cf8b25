"""Small annotation files and videos, as the tools and recorders write them."""

import json
import zipfile
from fractions import Fraction

import av
import numpy as np
from support import noise, save

from mmpolyp.data.images import read_image
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.sets import checked_set, labels_of

POLYP_LINE = ("polyp", "linestrip", [[10.5, 15.5], [24.5, 15.5]])
BACKGROUND_LINE = ("background", "line", [[2.5, 4.5], [11.5, 4.5]])
LINES = [POLYP_LINE, BACKGROUND_LINE]
SQUARE = ("polyp", "polygon", [[8, 10], [26, 10], [26, 20], [8, 20]])


def labelme(folder, name, shapes, seed=0, **changes):
    """The JSON beside its image."""
    image = folder / f"{name}.png"
    if not image.exists():
        save(image, noise(seed=seed))
    content = {
        "flags": {},
        "shapes": [{"label": label, "shape_type": kind, "points": points} for label, kind, points in shapes],
        "imagePath": image.name,
        "imageData": None,
        "imageWidth": 32,
        "imageHeight": 24,
    }
    image.with_suffix(".json").write_text(json.dumps({**content, **changes}))
    return image.with_suffix(".json")


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def labels_in(folder):
    """By frame name, as a scribble recipe trains on them."""
    data = checked_set(list_frames(folder))
    encoding = {"unlabelled": 0, "background": 127, "polyp": 255}
    return {f.name: labels_of(f, "scribble", encoding, read_image(f.image).shape[:2]) for f in data.frames}


def files_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def write_video(path, frames, times=None, metadata=None, rotation=0, options=None):
    """H.264 with reordered frames. `times` are in milliseconds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w", options=options) as container:
        container.metadata.update(metadata or {})
        stream = container.add_stream("libx264", 10, {"crf": "12", "preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = frames[0].shape[:2]
        stream.codec_context.time_base = Fraction(1, 1000)
        stream.codec_context.pix_fmt = "yuv444p" if frames[0].shape[0] % 2 or frames[0].shape[1] % 2 else "yuv420p"
        if rotation:
            stream.set_display_rotation(rotation)
        for index, pixels in enumerate(frames):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), "rgb24")
            frame.pts, frame.time_base = times[index] if times else 100 * index, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
