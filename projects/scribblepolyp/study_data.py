"""The data of the study. A run trains on a copy with one kind of label, so that it cannot read the other."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from mmpolyp.data.encodings import SUNSEG
from mmpolyp.data.labels import UNLABELLED, read_labels, write_labels
from mmpolyp.data.prompts import polyp_strokes
from mmpolyp.data.scribbling import scribble_set
from mmpolyp.data.staging import staged

STROKES = {
    "fixed": "the set's own",
    "half": "arcs of half the length",
    "skeleton": "lines through each polyp's middle",
    "unmarked": "the set's own, less one polyp stroke in ten",
}


class Folders:
    """PraNet's split as folders, at the budget of two cores."""

    budget = "cpu"
    validation: tuple[str, ...] = ("val", "val-other-centre")
    tests: tuple[str, ...] = ("test-kvasir", "test-clinicdb")

    def __init__(self, data: Path, work_dir: Path, strokes: str = "fixed") -> None:
        self.data, self.work_dir, self.strokes = data, work_dir, strokes

    def training_options(self, labels: str) -> list[Any]:
        """`labels` is "masks" or "scribbles"."""
        kind = self.strokes if labels == "scribbles" else labels
        copy = self.work_dir / f"train-{kind}"
        with FileLock(self.work_dir / f"{copy.name}.lock"):
            if not copy.exists():
                self._write_copy(copy, labels, kind)
        return ["--data", copy, "--val", self.data / "val"]

    def _write_copy(self, copy: Path, labels: str, kind: str) -> None:
        if kind in ("half", "skeleton"):
            scribble_set(self.data / "train", copy, *(("arc", 0.3) if kind == "half" else ("skeleton",)))
            return
        with staged(copy) as stage:
            for folder in ("images", labels):
                shutil.copytree(self.data / "train" / folder, stage / folder, copy_function=shutil.copyfile)
                (stage / folder).chmod(0o755)
            if kind == "unmarked":
                _unmark(stage / labels)

    def scored(self, name: str) -> tuple[Path, str]:
        """A set's folder, and its part."""
        return self.data / name, "test"


class SunSeg(Folders):
    """The paper's split and schedule."""

    budget, validation, tests = "sunseg", ("val",), ("test",)

    def training_options(self, labels: str) -> list[Any]:
        return ["--data", self.data]

    def scored(self, name: str) -> tuple[Path, str]:
        return self.data, name


def _unmark(scribbles: Path) -> None:
    rng = np.random.default_rng(0)
    for path in sorted(scribbles.iterdir()):
        labels = read_labels(path, "scribble", SUNSEG)
        write_labels(path, less_one_in_ten(labels, rng), SUNSEG)


def less_one_in_ten(labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The labels, with each polyp stroke left out at a chance of one in ten."""
    dropped = [stroke.pixels for stroke in polyp_strokes(labels) if rng.random() < 0.1]
    return np.where(np.any(dropped, axis=0), np.uint8(UNLABELLED), labels)
