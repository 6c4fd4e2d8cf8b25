"""Feeds damaged copies of good files to our parsers. `python tests/fuzz.py SECONDS` prints each crash with its seed."""

import io
import json
import os
import random
import re
import sys
import tempfile
import time
import traceback
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from unittest import mock

from exports import LINES, SQUARE, labelme, write_video, zipped
from support import add_frame, noise, save, strokes, write_pairs

from mmpolyp.cli import main
from mmpolyp.data.video import VideoFacts, read_whole_video
from mmpolyp.deploy.outputs import plan_jobs
from mmpolyp.errors import UserError

VALUES = [None, True, -1, 0, 0.5, 1e308, 10**30, float("nan"), "", "x", "a\0", "../..", "\ud800", [], {}, [[]], [None]]
WORDS = ["", "-1", "0", "0.5", "1e308", "9" * 30, "nan", "inf", "\0", "..", "/", '"', "²", "x" * 300, "[]", "{}", "\n"]
CVAT = """<annotations><meta><task><start_frame>0</start_frame><frame_filter>step=1</frame_filter></task></meta>
<image id="0" name="a.png" width="32" height="24"><polyline label="polyp" points="10.5,15.5;24.5,15.5"/>
<points label="background" points="2,4"/><polygon label="polyp" points="8,10;26,10;26,20"/>
<ellipse label="polyp" cx="9" cy="9" rx="3" ry="2" rotation="10"/>
<mask label="polyp" rle="1, 4, 1" left="2" top="3" width="3" height="2"/></image></annotations>"""
TRACK = """<annotations><meta><task><size>3</size><start_frame>0</start_frame><frame_filter>step=1</frame_filter>
<original_size><width>32</width><height>24</height></original_size><source>v.mp4</source></task></meta>
<track id="0" label="polyp"><polyline frame="1" outside="0" keyframe="1" points="10,15;24,15"/></track></annotations>"""
METAFILE = f"""Models:
- {{Name: a, Weights: a.safetensors, Results: [{{Dataset: val, Metrics: {{Dice: 0.5}}}}],
   Metadata: {{Format Version: 1, Task: segmentation, File Size: 3, SHA256: {"a" * 64}}}}}
Import: []"""


def command(*arguments):
    return lambda: main([str(argument) for argument in arguments])


def importing(path, content=None):
    if content:
        path.write_text(content)
    return path, command("import", path, "--out", path.parent.parent / "out")


def cvat(folder):
    save(folder / "a.png", noise())
    return importing(folder / "a.xml", CVAT)


def cvat_video(folder):
    write_video(folder / "v.mp4", [noise()] * 3)
    return importing(folder / "a.xml", TRACK)


def label_me(folder):
    return importing(labelme(folder, "a", [*LINES, SQUARE, ("polyp", "circle", [[9, 9], [11, 9]])]))


def archive(folder):
    files = {"a.json": labelme(folder, "a", LINES).read_text(), "a.png": (folder / "a.png").read_bytes()}
    return importing(zipped(folder / "a.zip", files))


def label_studio(folder):
    save(folder / "a.png", noise(8, 12))
    size = {"original_width": 12, "original_height": 8}
    brush = {
        "format": "rle",
        "rle": [0, 0, 1, 128, 57, 27, 254, 107, 0, 194, 255, 251, 236, 0],
        "brushlabels": ["Polyp"],
    }
    polygon = {"points": [[5, 5], [90, 5], [50, 90]], "polygonlabels": ["Polyp"]}
    results = [{"type": "brushlabels", **size, "value": brush}, {"type": "polygonlabels", **size, "value": polygon}]
    return importing(
        folder / "a.json", json.dumps([{"data": {"image": "a.png"}, "annotations": [{"result": results}]}])
    )


def manifest(folder):
    add_frame(folder, "a", strokes())
    header = "image,scribble,patient,split,label,scribble_encoding,format_version"
    (folder / "m.csv").write_text(f"{header}\nimages/a.png,scribbles/a.png,p1,train,polyp,sunseg,1\n")
    return folder / "m.csv", command("check", folder / "m.csv")


def pairs(folder):
    header, *rows = write_pairs(folder, patients=10, frames=1).read_text().split()
    (folder / "pairs.csv").write_text("\n".join([f"{header},box,size_mm", *(f"{row},1 2 20 20,4" for row in rows)]))
    return folder / "pairs.csv", command("check", folder / "pairs.csv")


def zoo(folder):
    (folder / "model-index.yml").write_text(METAFILE)
    return folder / "model-index.yml", mock.patch.dict(os.environ, MMPOLYP_ZOO=str(folder))(command("models"))


def results(folder):
    (folder / "results.jsonl").write_text('{"format_version": 1, "image": "b.png"}\n')
    return folder / "results.jsonl", lambda: plan_jobs(save(folder / "a.png", noise()), folder, overwrite=False)


def video(folder):
    path = write_video(folder / "a.mp4", [noise()] * 4, options={"movflags": "faststart"})
    return path, lambda: (VideoFacts.of(path), [frame.rgb() for frame in read_whole_video(path)])


TARGETS = [cvat, cvat_video, label_me, archive, label_studio, manifest, pairs, zoo, results, video]


def changed_node(node, rng):
    if not isinstance(node, list | dict) or not node or rng.random() < 0.12:
        return rng.choice(VALUES)
    key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if rng.random() < 0.1:
        del node[key]
    else:
        node[key] = changed_node(node[key], rng)
    return node


def damaged(path, rng):
    content = path.read_bytes()
    if path.suffix in (".zip", ".mp4") or rng.random() < 0.1:
        at = rng.randrange(len(content))
        return content[:at] + rng.randbytes(rng.randint(1, 3)) + content[at + 1 :] * (rng.random() < 0.9)
    if path.suffix.startswith(".json"):
        return json.dumps(changed_node(json.loads(content), rng)).encode() + b"\n"
    parts = re.split(r"([\w.]+)", content.decode())
    parts[rng.randrange(1, len(parts), 2)] = rng.choice(WORDS)
    return "".join(parts).encode()


def attempt(target, seed):
    """Raises whatever a user would see as a traceback. The exit code is 1 for a refusal. No seed, no damage."""
    with tempfile.TemporaryDirectory() as temporary, redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
        (folder := Path(temporary, "in")).mkdir()
        path, parse = target(folder)
        if seed is not None:
            path.write_bytes(damaged(path, random.Random(seed)))
        try:
            return int(parse() == 1)
        except UserError:
            return 1


if __name__ == "__main__":
    os.chdir((scratch := tempfile.TemporaryDirectory()).name)  # `check` leaves its sheet in the current folder
    end, seen, seed = time.monotonic() + float(sys.argv[1]), set(), 0
    while time.monotonic() < end:
        for target in TARGETS:
            try:
                attempt(target, seed)
            except Exception as error:
                ours = [frame for frame in traceback.extract_tb(error.__traceback__) if "mmpolyp" in frame.filename]
                if (place := (Path(ours[-1].filename).name, ours[-1].lineno, type(error))) not in seen:
                    seen.add(place)
                    print(f"({target.__name__}, {seed}): {place[0]}:{place[1]}: {error!r:.150}", flush=True)
        seed += 1
    print(f"{seed * len(TARGETS)} files, {len(seen)} kinds of crash")
    sys.exit(bool(seen))
