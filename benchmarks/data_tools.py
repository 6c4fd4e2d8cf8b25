"""Time and peak memory of check, import, split and frames, each as a whole command. Prints one JSON object."""

import argparse
import json
import os
import shutil
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import av
import cv2
import numpy as np
from annotation_files import LABEL_OPTIONS, WRITERS, Drawing, read_drawings
from commands import MMPOLYP, measure

from mmpolyp.data.images import read_image
from mmpolyp.data.phantoms import write_phantoms

DECODERS = {
    "OpenCV": ("import cv2", "cv2.imread(path, cv2.IMREAD_UNCHANGED)"),
    "Pillow": ("import numpy, PIL.Image", "numpy.asarray(PIL.Image.open(path))"),
}
DECODE = """
import os, pathlib, sys
{}
from concurrent.futures import ThreadPoolExecutor
paths = [str(path) for path in pathlib.Path(sys.argv[1]).glob("*/*")]
with ThreadPoolExecutor(os.cpu_count()) as pool:
    assert all(pool.map(lambda path: {}.size, paths))
"""
VIDEO_SECONDS, VIDEO_RATE = 30, 30


def repeated_set(data: Path, drawings: list[Drawing], times: int, folder: Path) -> list[Drawing]:
    """The set's files, `times` over. So many exact copies are the worst case for the search for duplicates."""
    copies = []
    for part in ("images", "scribbles"):
        (folder / part).mkdir(parents=True)
    for number in range(times):
        for drawing in drawings:
            image = shutil.copyfile(drawing.image, folder / "images" / f"{number}_{drawing.image.name}")
            shutil.copyfile(data / f"scribbles/{drawing.image.stem}.png", folder / f"scribbles/{image.stem}.png")
            copies.append(replace(drawing, image=image))
    return copies


def time_set(data: Path, drawings: list[Drawing], times: int, scratch: Path) -> dict[str, object]:
    folder = scratch / "set"
    copies = repeated_set(data, drawings, times, folder)
    check = [*MMPOLYP, "check", folder, "--sheet", scratch / "mmpolyp-check.jpg"]
    commands = {name: ["-c", DECODE.format(*parts), folder] for name, parts in DECODERS.items()} | {"check": check}
    rounds = [{name: measure(*command) for name, command in commands.items()} for _ in range(3)]
    middle = {name: sorted((each[name] for each in rounds), key=lambda run: run["seconds"])[1] for name in commands}
    results: dict[str, object] = {
        "frames": len(copies),
        **middle,
        "check_over": {name: round(middle["check"]["seconds"] / middle[name]["seconds"], 2) for name in DECODERS},
        "split": measure(*MMPOLYP, "split", folder, "--out", scratch / "split.csv"),
    }
    for tool, write in WRITERS.items():
        where = ["--images", folder / "images", "--out", scratch / tool]
        results[f"import {tool}"] = measure(*MMPOLYP, "import", write(scratch, copies), *where, *LABEL_OPTIONS)
    return results


def time_frames(images: list[Path], scratch: Path) -> dict[str, float]:
    """H.264 at 1080p: a new frame each second, drifting, beside a side panel."""
    with av.open(scratch / "video.mp4", "w") as container:
        stream = container.add_stream("libx264", VIDEO_RATE, {"preset": "veryfast", "crf": "20"})
        stream.codec_context.width, stream.codec_context.height = 1920, 1080
        screen = cv2.putText(np.zeros((1080, 1920, 3), np.uint8), "SIDE PANEL", (40, 120), 0, 1.6, (255,) * 3, 3)
        for image in images[:VIDEO_SECONDS]:
            view = cv2.resize(read_image(image), (1500, 1260))
            for step in range(VIDEO_RATE):
                screen[:, 560:1880] = view[5 * step :, 5 * step :][:1080, :1320]
                container.mux(stream.encode(av.VideoFrame.from_ndarray(screen, "rgb24")))
        container.mux(stream.encode())
    result = measure(*MMPOLYP, "frames", scratch / "video.mp4", "--out", scratch / "pool")
    return {**result, "times_real_time": round(VIDEO_SECONDS / result["seconds"], 1)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--times", type=int, nargs="+", default=[1, 10], help="sizes, as multiples of 1,350 frames")
    args = parser.parse_args()
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as temporary:
        scratch, real = Path(temporary), os.environ.get("MMPOLYP_TEST_DATA")
        data = Path(real, "polyps/train") if real else scratch / "phantoms"
        if not real:
            write_phantoms(data, 1350, seed=0, size=384, labels=("scribbles",))
        drawings = read_drawings(data)
        results = {
            "data": "real frames" if real else "simulated frames, as MMPOLYP_TEST_DATA is not set",
            "cores": os.cpu_count(),
            "sets": [time_set(data, drawings, times, scratch / str(times)) for times in args.times],
            "frames": time_frames([drawing.image for drawing in drawings], scratch),
        }
    print(json.dumps({**results, "minutes": round((time.monotonic() - start) / 60, 1)}, indent=1))


if __name__ == "__main__":
    main()
