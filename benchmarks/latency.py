"""Frames a second at batch 1, from an RGB array to its result, and on 1080p video, start-up apart."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from cases.common import ON_CPU, frames, prepare, write_untrained
from commands import MMPOLYP, measure

import mmpolyp
from mmpolyp.data.images import read_image
from mmpolyp.deploy.batch import predict_files
from mmpolyp.deploy.finder import open_finder
from mmpolyp.deploy.interfaces import RunOptions
from mmpolyp.deploy.outputs import plan_jobs

RATE, FRAMES_A_SCENE = 25, 50


def milliseconds(model: Any, images: list[np.ndarray]) -> float:
    """The median, after a warm-up."""
    times = []
    for rgb in [*images[:5], *images]:
        start = time.perf_counter()
        model(rgb)
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times[5:])


def write_clip(path: Path, images: list[np.ndarray], seconds: int, size: tuple[int, int] = (1920, 1080)) -> Path:
    """Simulated: each still drifts for two seconds, with noise, beside a black panel. H.264 at 8 Mbit/s for 1080p."""
    width, height = size
    noise = np.random.default_rng(0).integers(0, 6, (height + FRAMES_A_SCENE, width, 3), np.uint8)
    with av.open(path, "w") as container:
        stream = container.add_stream("libx264", RATE, {"preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height, codec.bit_rate = width, height, 4 * width * height
        for index in range(RATE * seconds):
            scene, step = divmod(index, FRAMES_A_SCENE)
            if not step:
                still = cv2.resize(images[scene % len(images)], (2 * width // 3, height + FRAMES_A_SCENE))
            screen = np.zeros((height, width, 3), np.uint8)
            screen[:, -still.shape[1] :] = cv2.add(
                still[step : step + height], noise[-height - step :][:height, : still.shape[1]]
            )
            container.mux(stream.encode(av.VideoFrame.from_ndarray(screen, "rgb24")))
        container.mux(stream.encode())
    return path


def video_rate(clip: Path, runtime: str, overlays: bool) -> float:
    options, out = RunOptions(runtime=runtime, frames=RATE), clip.parent / "out"
    finder = open_finder(None if runtime == "torch" else clip.with_name("small.onnx"), None, options)
    jobs, start = plan_jobs(clip, out, overwrite=True), time.perf_counter()
    return predict_files(jobs, out, finder, False, options.streams, overlays).video_frames / (
        time.perf_counter() - start
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=12, help="of the 1080p video; 0 leaves it out")
    parser.add_argument("--memory", type=int, nargs="*", default=[], metavar="MINUTES", help="of small videos")
    parser.add_argument("--runtimes", nargs="+", default=["torch", "onnxruntime", "openvino"] if ON_CPU else ["torch"])
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        print(prepare(folder := Path(temporary), print))
        images = [read_image(path) for path in frames(folder)[::4]]
        if args.runtimes != ["torch"]:
            measure(*MMPOLYP, "export", "--out", folder / "small.onnx")
        for runtime in args.runtimes:
            taken = milliseconds(
                mmpolyp.load(None if runtime == "torch" else folder / "small.onnx", runtime=runtime), images
            )
            print(f"polyp_small on {runtime}: {taken:.1f} ms, {1000 / taken:.0f} frames/s")
        for recipe in ("scribblepolyp", "wl_distill_cpcpaired"):
            taken = milliseconds(mmpolyp.load(write_untrained(recipe, folder / recipe)), images[:16])
            print(f"{recipe}'s network on torch: {taken:.1f} ms, {1000 / taken:.0f} frames/s")
        if args.seconds:
            clip = write_clip(folder / "clip.mp4", images[::-1], args.seconds)
            for runtime in args.runtimes:
                rates = [video_rate(clip, runtime, overlays) for overlays in (False, True)]
                print("1080p on {}: {:.0f} frames/s, and {:.0f} with the overlay".format(runtime, *rates))
        for minutes in args.memory:
            clip = write_clip(folder / f"{minutes}.mp4", images, 60 * minutes, (160, 90))
            print(f"{minutes} minutes at 160x90:", measure(*MMPOLYP, "predict", clip, "--out", folder / "long"))


if __name__ == "__main__":
    main()
