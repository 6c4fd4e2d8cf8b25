"""Dice, IoU, MAE, S, mean E and weighted F of maps on disk. Ours also gives HD95 and bootstrap intervals."""

import os
import shutil
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from interleaving import ROUNDS, Lap

from mmpolyp.data.phantoms import draw_phantom

MAPS = 248


def prepare(folder: Path, lap: Lap) -> dict[str, Any]:
    maps, truths = folder / "maps", folder / "truths"
    maps.mkdir()
    truths.mkdir()
    if real := os.environ.get("MMPOLYP_TEST_DATA"):
        published = sorted(Path(real, "pranet-clinicdb-predictions").glob("*.png"))
        for number in range(MAPS):
            path = published[number % len(published)]
            shutil.copyfile(path, maps / f"{number}.png")
            shutil.copyfile(Path(real, "polyps/test-clinicdb/masks", path.name), truths / f"{number}.png")
    else:
        for number in range(MAPS):
            mask = draw_phantom(np.random.default_rng(number), 384)[1] * 255
            cv2.imwrite(str(maps / f"{number}.png"), cv2.GaussianBlur(np.roll(mask, 9), (0, 0), 4))
            cv2.imwrite(str(truths / f"{number}.png"), mask)
    return {"work": f"{MAPS} {'published' if real else 'simulated'} maps a round"}


def baseline(folder: Path, lap: Lap) -> np.ndarray:
    import py_sod_metrics as sod

    paths = sorted((folder / "maps").iterdir())
    for batch in (paths[:2], *[paths] * ROUNDS):
        curves = {"with_dynamic": True, "with_adaptive": False}
        overlap = sod.FmeasureV2({"dice": sod.DICEHandler(**curves), "iou": sod.IOUHandler(**curves)})
        metrics = [overlap, sod.MAE(), sod.Smeasure(), sod.Emeasure(), sod.WeightedFmeasure()]
        for path in batch:
            pair = [cv2.imread(str(each), cv2.IMREAD_GRAYSCALE) for each in (path, folder / "truths" / path.name)]
            for metric in metrics:
                metric.step(*pair)
        found = {key: value for metric in metrics for key, value in metric.get_results().items()}
        lap(len(batch))
    means = [found[key]["dynamic"].mean() for key in ("dice", "iou")]
    return np.array([*means, found["mae"], found["sm"], found["em"]["curve"].mean(), found["wfm"]])


def product(folder: Path, lap: Lap) -> np.ndarray:
    from mmpolyp.evaluation.maps import score_maps

    for _ in range(1 + ROUNDS):
        scores = score_maps(folder / "maps", folder / "truths", "pranet", structure=True)
        lap(MAPS)
    return np.array([scores[key] for key in ("dice", "iou", "mae", "s_measure", "e_measure", "weighted_f")])
