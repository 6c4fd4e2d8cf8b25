"""Strokes written out for each tool go through import, check, split and train. Run it again to resume."""

import argparse
import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import cv2
import numpy as np
from annotation_files import LABEL_OPTIONS, NAMES, WRITERS, centre_lines, read_drawings

from mmpolyp.data.encodings import SUNSEG
from mmpolyp.data.labels import read_labels
from mmpolyp.data.layouts import list_frames


def mmpolyp(*arguments: object) -> str:
    return subprocess.check_output([sys.executable, "-m", "mmpolyp", *map(str, arguments)], text=True)


def centre_line_distances(original: Path, imported: Path) -> np.ndarray:
    """From each pixel of an imported stroke's centre line to the original's centre line."""
    distances = []
    for path in sorted((original / "scribbles").iterdir()):
        before, after = (
            read_labels(root / "scribbles" / path.name, "scribble", SUNSEG) for root in (original, imported)
        )
        for label in NAMES:
            off_line = np.ones(before.shape, np.uint8)
            for line in centre_lines(before == label):
                off_line[line[:, 1], line[:, 0]] = 0
            distance = cv2.distanceTransform(off_line, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)
            distances += [distance[line[:, 1], line[:, 0]] for line in centre_lines(after == label)]
    return np.concatenate(distances)


def training_input(data: Path) -> bytes:
    """A digest of frames, strokes, order and split. Sets that agree in it train to equal weights, so share a run."""
    digest = hashlib.sha256()
    for frame in list_frames(data).frames:
        digest.update(frame.split.encode() + frame.image.read_bytes())
        digest.update(read_labels(frame.scribble, "scribble", SUNSEG).tobytes())
    return digest.digest()


def dice(data: Path, run: Path, val: Path, steps: int) -> float:
    if not (run / "model.safetensors").is_file():
        options = [f"train_cfg.max_iters={steps}", f"train_cfg.val_interval={steps}"]
        mmpolyp("train", "scribblepolyp_cpu", "--data", data, "--work-dir", run, "--resume", "--cfg-options", *options)
    return json.loads(mmpolyp("test", "--model", run, "--data", val, "--json"))["dice"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds train and val")
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/round_trip"))
    parser.add_argument("--steps", type=int, default=200)
    args = parser.parse_args()

    folder, val = args.work_dir / "folder", args.data / "val"
    for part in ("images", "scribbles"):
        shutil.copytree(args.data / "train" / part, folder / part, copy_function=shutil.copyfile, dirs_exist_ok=True)
        (folder / part).chmod(0o755)
    drawings = read_drawings(folder)
    print("| Source | Centre line within 1 px | Mean distance | Largest | Dice on `val` |\n|" + " --- |" * 5)
    runs: dict[bytes, Path] = {}
    for tool, write in WRITERS.items():
        imported = args.work_dir / tool
        if not imported.exists():
            mmpolyp("import", write(args.work_dir, drawings), "--images", folder, "--out", imported, *LABEL_OPTIONS)
        mmpolyp("check", imported, "--sheet", args.work_dir / "mmpolyp-check.jpg")
        mmpolyp("split", imported, "--test", 0)
        distances = centre_line_distances(folder, imported)
        run = runs.setdefault(training_input(imported), args.work_dir / f"run-{tool}")
        figures = f"{np.mean(distances <= 1):.2%} | {distances.mean():.2f} px | {distances.max():.1f} px"
        print(f"| {tool} | {figures} | {dice(imported, run, val, args.steps):.3f} |", flush=True)
    mmpolyp("split", folder, "--test", 0)  # another split alone moves so short a run by more than the strokes do
    run = runs.get(training_input(folder), args.work_dir / "run-folder")
    print(f"| The folder itself | | | | {dice(folder, run, val, args.steps):.3f} |")


if __name__ == "__main__":
    main()
