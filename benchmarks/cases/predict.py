"""From a folder of frames to mask files: SANet on Res2Net-50 at 352. Ours also writes overlays and results.jsonl."""

import os
import shutil
from pathlib import Path
from typing import Any

import cv2
from interleaving import ROUNDS, Lap

from mmpolyp.deploy.batch import predict_files
from mmpolyp.deploy.finder import PolypFinder
from mmpolyp.deploy.interfaces import RunOptions
from mmpolyp.deploy.opening import open_model
from mmpolyp.deploy.outputs import plan_jobs

FRAMES = 32


def prepare(folder: Path, lap: Lap) -> dict[str, Any]:
    from cases.common import ON_CPU, frames, write_untrained

    from mmpolyp.cli import main

    (folder / "few").mkdir()
    for path in frames(folder)[:FRAMES]:
        shutil.copy(path, folder / "few")
    write_untrained("scribblepolyp", folder)
    if ON_CPU:
        assert main(["export", "--model", str(folder), "--out", str(folder / "model.onnx")]) == 0
    (folder / "fastest").write_text("model.onnx" if ON_CPU else "model.safetensors")
    work = f"Res2Net-50 at 352, {FRAMES} frames a round; the product is {'OpenVINO' if ON_CPU else 'torch'}"
    return {"work": work, "others": ["product_onnxruntime", "product_torch"] if ON_CPU else []}


def baseline(folder: Path, lap: Lap) -> None:
    from cases.common import DEVICE
    from cases.stock_sanet import NETWORK, RESIZE
    from mmengine.config import Config
    from mmseg.apis import inference_model, init_model

    pipeline = [{"type": "LoadImageFromFile"}, RESIZE, {"type": "PackSegInputs"}]
    model = init_model(
        Config({"model": {"type": "EncoderDecoder", **NETWORK}, "test_pipeline": pipeline}), device=DEVICE
    )
    paths = sorted((folder / "few").iterdir())
    for batch in (paths[:2], *[paths] * ROUNDS):
        for path in batch:
            mask = inference_model(model, str(path)).pred_sem_seg.data[0].byte().cpu().numpy()
            cv2.imwrite(str(folder / f"{path.stem}.png"), mask * 255)
        lap(len(batch))


def _predict(model: Path, runtime: str | None, lap: Lap) -> None:
    options, out = RunOptions(runtime=runtime, frames=FRAMES), model.parent / f"out{os.getpid()}"
    segmenter: Any = open_model(model, options)
    for count in (options.streams, *[FRAMES] * ROUNDS):
        jobs = plan_jobs(model.parent / "few", out, overwrite=True)[:count]
        assert predict_files(jobs, out, PolypFinder(segmenter), streams=options.streams).images == count
        lap(count)


def product(folder: Path, lap: Lap) -> None:
    _predict(folder / (folder / "fastest").read_text(), None, lap)


def product_onnxruntime(folder: Path, lap: Lap) -> None:
    _predict(folder / "model.onnx", "onnxruntime", lap)


def product_torch(folder: Path, lap: Lap) -> None:
    _predict(folder / "model.safetensors", "torch", lap)
