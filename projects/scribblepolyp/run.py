"""Train ScribblePolyp, its peers and its ablations on one budget, and print their table. Run it again to resume."""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

MMPOLYP = [sys.executable, "-m", "mmpolyp"]
MEASURES = ("iou", "precision", "recall")
# Title: command, and a shipped recipe without its budget or a file in rows/.
ROWS = {
    "Dense masks": ("train", "sanet_dense"),
    "Partial BCE": ("train", "sanet_partial_bce"),
    "DMPLS without mixing": ("train", "dmpls_without_mixing.py"),
    "DMPLS": ("train", "dmpls.py"),
    "USTM": ("train", "ustm.py"),
    "Scribble2Label": ("train", "scribble2label.py"),
    "Gated CRF": ("train", "gated_crf.py"),
    "ScribblePolyp": ("train", "scribblepolyp"),
    "ScribblePolyp, self-trained": ("selftrain", "scribblepolyp"),
    "SAM 2.1's labels": ("train", "sam_labels.py"),
    "Scale alone": ("train", "scale.py"),
    "Local-global alone": ("train", "local_global.py"),
    "Affinity alone": ("train", "affinity.py"),
    "All at once": ("train", "all_at_once.py"),
    "Affinity over four levels": ("train", "affinity_four_levels.py"),
}


class Folders:
    """PraNet's split as folders, at the budget of two cores."""

    budget = "cpu"
    validation: tuple[str, ...] = ("val", "val-other-centre")
    tests: tuple[str, ...] = ("test-kvasir", "test-clinicdb")

    def __init__(self, data: Path, work_dir: Path) -> None:
        self.data, self.work_dir = data, work_dir

    def training_options(self, labels: str) -> list[Any]:
        """On a copy with one kind of label, so that a run cannot read the other."""
        copy = self.work_dir / f"train-{labels}"
        for folder in ("images", labels):
            shutil.copytree(
                self.data / "train" / folder, copy / folder, copy_function=shutil.copyfile, dirs_exist_ok=True
            )
            (copy / folder).chmod(0o755)
        return ["--data", copy, "--val", self.data / "val"]

    def scoring_options(self, name: str) -> list[Any]:
        return ["--data", self.data / name]


class SunSeg(Folders):
    """The paper's split and schedule."""

    budget, validation, tests = "sunseg", ("val",), ("test",)

    def training_options(self, labels: str) -> list[Any]:
        return ["--data", self.data]

    def scoring_options(self, name: str) -> list[Any]:
        return ["--data", self.data, "--split", name]


def train(title: str, data: Folders, run: Path, options: list[str]) -> dict[str, float]:
    """Wall time and peak memory of the whole command. A resumed run has neither."""
    command, name = ROWS[title]
    recipe = Path(__file__).parent / "rows" / name if name.endswith(".py") else f"{name}_{data.budget}"
    where = [*data.training_options("masks" if title == "Dense masks" else "scribbles"), "--work-dir", run]
    resumed, start = run.exists(), time.monotonic()
    process = subprocess.Popen(
        [*MMPOLYP, command, recipe, *where, "--resume", "--cfg-options", *options],
        stdout=sys.stderr,
        env={**os.environ, "MMPOLYP_BUDGET": f"scribblepolyp_{data.budget}"},
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{title} failed.")
    return {} if resumed else {"minutes": (time.monotonic() - start) / 60, "gigabytes": usage.ru_maxrss / 1e6}


def table(results: dict[str, list[dict[str, Any]]], name: str) -> str:
    """With one seed, Dice has its 95% interval. With several, each measure is their mean, and each Dice is listed."""
    lines = [[f"`{name}`", "Dice", "IoU", "Precision", "Recall", "Minutes"], ["---"] * 6]
    for title, runs in results.items():
        scores = [run[name] for run in runs]
        spread = scores[0]["intervals"].get("dice", []) if len(runs) == 1 else [each["dice"] for each in scores]
        dice, *others = (f"{statistics.mean(each[key] for each in scores):.3f}" for key in ("dice", *MEASURES))
        dice += (" [{}]" if len(runs) == 1 else " ({})").format(", ".join(f"{value:.3f}" for value in spread))
        minutes = [run["minutes"] for run in runs if "minutes" in run]
        lines.append([title, dice, *others, f"{statistics.mean(minutes):.0f}" if minutes else ""])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"holds train, {', '.join(Folders.validation + Folders.tests)}")
    parser.add_argument("--sunseg", action="store_true", help="the data is SUN-SEG; use the paper's schedule")
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/scribblepolyp"))
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), metavar="TITLE")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--test", action="store_true", help="score the test sets too, once recipes are fixed")
    parser.add_argument("--cfg-options", nargs="+", default=[], metavar="KEY=VALUE", help="for every row")
    args = parser.parse_args()

    data = (SunSeg if args.sunseg else Folders)(args.data, args.work_dir)
    sets = data.validation + (data.tests if args.test else ())
    results: dict[str, list[dict[str, Any]]] = {title: [] for title in args.rows}
    for seed in args.seeds:
        for title in args.rows:
            run = args.work_dir / f"{ROWS[title][0]}-{Path(ROWS[title][1]).stem}-seed{seed}"
            if not (stored := run / "results.json").exists():
                stored.write_text(json.dumps(train(title, data, run, [*args.cfg_options, f"randomness.seed={seed}"])))
            figures = json.loads(stored.read_text())
            for name in [name for name in sets if name not in figures]:
                command = [*MMPOLYP, "test", "--model", run, *data.scoring_options(name), "--json"]
                figures[name] = json.loads(subprocess.check_output(command))
                stored.write_text(json.dumps(figures))
            results[title].append(figures)
    print("\n\n".join(table(results, name) for name in sets))


if __name__ == "__main__":
    main()
