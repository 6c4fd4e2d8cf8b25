"""nnU-Net v2 (2D, with its ignore label) on the same scribbles for a given time. Needs `pip install nnunetv2`."""

import argparse
import json
import os
import sys
import time
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch
from study_data import Folders

from mmpolyp.data.geometry import resize_labels
from mmpolyp.data.images import read_image, resize_image, write_image
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.sets import checked_set, labels_of
from mmpolyp.evaluation.counts import to_levels
from mmpolyp.evaluation.maps import score_maps
from mmpolyp.evaluation.scores import format_scores

NAME, IGNORED = "Dataset001_Polyps", 2


def write_raw(train: Path, raw: Path, size: tuple[int, int]) -> None:
    data = checked_set(list_frames(train), "scribble", "train")
    for number, frame in enumerate(data.frames):
        rgb = read_image(frame.image)
        labels = resize_labels(labels_of(frame, data.kind, data.encoding, rgb.shape[:2]), size)
        write_image(raw / f"imagesTr/frame{number}_0000.png", resize_image(rgb, size))
        write_image(raw / f"labelsTr/frame{number}.png", np.minimum(labels, IGNORED))
    about = {
        "channel_names": dict(enumerate("RGB")),
        "labels": {"background": 0, "polyp": 1, "ignore": IGNORED},
        "numTraining": len(data.frames),
        "file_ending": ".png",
    }
    (raw / "dataset.json").write_text(json.dumps(about))


def train(raw: Path, minutes: float, batch_size: int) -> Any:
    """Its own plan, loss, augmentation and optimiser. The learning rate falls with the clock, not with the epochs."""
    from nnunetv2.experiment_planning import plan_and_preprocess_api as api
    from nnunetv2.training.nnUNetTrainer.nnUNetTrainer import nnUNetTrainer

    api.extract_fingerprints([1], num_processes=1, show_progress_bar=False)
    plans, identifier = api.plan_experiment_dataset(1)
    api.preprocess_dataset(1, identifier, ["2d"], [1], show_progress_bar=False)
    plans["configurations"]["2d"]["batch_size"] = batch_size
    device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
    about = json.loads((raw / "dataset.json").read_text())
    trainer = nnUNetTrainer({**plans, "continue_training": False}, "2d", "all", about, device)
    trainer.on_train_start()
    trainer.network.train()
    start, steps = time.monotonic(), 0
    while (spent := (time.monotonic() - start) / (60 * minutes)) < 1:
        trainer.lr_scheduler.step(spent * trainer.num_epochs)
        trainer.train_step(next(trainer.dataloader_train))
        steps += 1
    trainer.on_train_end()
    print(f"{steps} steps of {batch_size}")
    return trainer


def predict(trainer: Any, images: Path, out: Path, size: tuple[int, int]) -> None:
    """With its mirrored test-time views."""
    from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor

    predictor = nnUNetPredictor(device=trainer.device, allow_tqdm=False)
    predictor.initialize_from_trained_model_folder(trainer.output_folder_base, ["all"])
    for path in sorted(images.iterdir()):
        rgb = read_image(path)
        volume = resize_image(rgb, size).transpose(2, 0, 1)[:, None].astype(np.float32)
        _, classes = predictor.predict_single_npy_array(volume, {"spacing": (999, 1, 1)}, None, None, True)
        write_image(out / f"{path.stem}.png", to_levels(cv2.resize(classes[1, 0].astype(np.float32), rgb.shape[1::-1])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="as for run.py")
    parser.add_argument("--minutes", type=float, required=True, help="what the row to compare with took")
    parser.add_argument("--size", type=int, default=168)
    parser.add_argument("--batch-size", type=int, default=8)
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/nnunet"))
    parser.add_argument("--test", action="store_true", help="score the test sets too")
    args = parser.parse_args()

    for part in ("raw", "preprocessed", "results"):
        os.environ[f"nnUNet_{part}"] = str(args.work_dir / part)
    raw, size = args.work_dir / "raw" / NAME, (args.size, args.size)
    sets = Folders.validation + (Folders.tests if args.test else ())
    with redirect_stdout(sys.stderr):
        write_raw(args.data / "train", raw, size)
        trainer = train(raw, args.minutes, args.batch_size)
        for name in sets:
            predict(trainer, args.data / name / "images", args.work_dir / name, size)
    for name in sets:
        print(f"{name}: {format_scores(score_maps(args.work_dir / name, args.data / name / 'masks'))}\n")


if __name__ == "__main__":
    main()
