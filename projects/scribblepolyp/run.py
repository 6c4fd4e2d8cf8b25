"""Train ScribblePolyp, its peers, its ablations and the recommended recipes, and print their table. It resumes."""

import argparse
import json
import multiprocessing
import os
import resource
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from study_data import STROKES, Folders, SunSeg

from mmpolyp.cli import main as mmpolyp
from mmpolyp.deploy.interfaces import RunOptions
from mmpolyp.deploy.trials import run_trial
from mmpolyp.evaluation.mistakes import MISTAKES
from mmpolyp.storage import write_whole

MEASURES = ("iou", "precision", "recall")
# Title: a shipped recipe, with {} for its budget, or a file in rows/.
ROWS = {
    "Dense masks": "sanet_dense_{}",
    "Partial BCE": "sanet_partial_bce_{}",
    "DMPLS without mixing": "dmpls_without_mixing.py",
    "DMPLS": "dmpls.py",
    "USTM": "ustm.py",
    "Scribble2Label": "scribble2label.py",
    "Gated CRF": "gated_crf.py",
    "ScribblePolyp": "scribblepolyp_{}",
    "ScribblePolyp, self-trained": "scribblepolyp_{}",
    "Scale alone": "scale.py",
    "Local-global alone": "local_global.py",
    "Affinity alone": "affinity.py",
    "All at once": "all_at_once.py",
    "Affinity over four levels": "affinity_four_levels.py",
}
LONGER_ROWS = {
    "SAM 2.1's labels": "sam_labels.py",
    "plus_cpu": "scribblepolyp_plus_cpu",
    "plus": "scribblepolyp_plus",
    "plus without SAM": "plus_without_sam.py",
    "plus on dense masks": "plus_dense.py",
}


@dataclass
class Run:
    title: str
    seed: int
    data: Folders
    options: list[str]

    @property
    def recipe(self) -> str:
        if (name := {**ROWS, **LONGER_ROWS}.get(self.title)) is None:
            return self.title
        return str(Path(__file__).parent / "rows" / name) if name.endswith(".py") else name.format(self.data.budget)

    @property
    def command(self) -> str:
        return "selftrain" if self.title.endswith("self-trained") else "train"

    @property
    def folder(self) -> Path:
        return self.data.work_dir / f"{self.command}-{Path(self.recipe).stem}-{self.data.strokes}-seed{self.seed}"

    def train(self) -> dict[str, float]:
        """Wall time and peak memory. A resumed run has neither."""
        resumed, start = self.folder.exists(), time.monotonic()
        data = self.data.training_options("masks" if "dense" in Path(self.recipe).stem else "scribbles")
        settings = ["--resume", "--cfg-options", *self.options, f"randomness.seed={self.seed}"]
        with redirect_stdout(sys.stderr):
            if mmpolyp([self.command, self.recipe, *map(str, data), "--work-dir", str(self.folder), *settings]):
                raise RuntimeError(f"{self.title} failed.")
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return {} if resumed else {"minutes": (time.monotonic() - start) / 60, "gigabytes": peak / 1e6}

    def figures(self, sets: tuple[str, ...]) -> dict[str, Any]:
        """Stored as they come, so that no model is trained or scored twice."""
        stored = self.folder / "results.json"
        figures = json.loads(stored.read_text()) if stored.exists() else self.train()
        for name in [name for name in sets if name not in figures]:
            folder, split = self.data.scored(name)
            trial: Any = run_trial(self.folder / "model.safetensors", folder, RunOptions(), split)
            figures[name] = {**trial.scores, "mistakes": trial.mistakes}
            write_whole(stored, json.dumps(figures).encode())
        return figures


def in_own_process(run: Run, sets: tuple[str, ...]) -> dict[str, Any]:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(run.figures, sets).result()


def table(results: dict[str, list[dict[str, Any]]], name: str) -> str:
    """With one seed, Dice has its 95% interval. With several, each measure is their mean, and each Dice is listed."""
    lines = [[f"`{name}`", "Dice", "IoU", "Precision", "Recall", *MISTAKES, "Minutes"], ["---"] * 10]
    for title, runs in results.items():
        scores = [run[name] for run in runs]
        spread = scores[0]["intervals"].get("dice", []) if len(runs) == 1 else [each["dice"] for each in scores]
        dice, *others = (f"{statistics.mean(each[key] for each in scores):.3f}" for key in ("dice", *MEASURES))
        dice += (" [{}]" if len(runs) == 1 else " ({})").format(", ".join(f"{value:.3f}" for value in spread))
        others += [f"{statistics.mean(each['mistakes'][kind] for each in scores):.3f}" for kind in MISTAKES]
        minutes = [run["minutes"] for run in runs if "minutes" in run]
        lines.append([title, dice, *others, f"{statistics.mean(minutes):.1f}" if minutes else ""])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"holds train, {', '.join(Folders.validation + Folders.tests)}")
    parser.add_argument("--sunseg", action="store_true", help="the data is SUN-SEG; use the paper's schedule")
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/scribblepolyp"))
    titles = f"recipes, or any of: {'; '.join([*ROWS, *LONGER_ROWS])}. The default is the first {len(ROWS)}"
    parser.add_argument("--rows", nargs="+", default=list(ROWS), metavar="TITLE", help=titles)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    parser.add_argument("--strokes", choices=STROKES, default="fixed", help=str(STROKES))
    parser.add_argument("--jobs", type=int, default=1, help="runs at a time, for a GPU with many cores")
    parser.add_argument("--test", action="store_true", help="score the test sets too, once recipes are fixed")
    parser.add_argument("--cfg-options", nargs="+", default=[], metavar="KEY=VALUE", help="for every row")
    args = parser.parse_args()
    if args.sunseg and args.strokes != "fixed":
        parser.error("SUN-SEG is trained on its own strokes.")

    data = (SunSeg if args.sunseg else Folders)(args.data, args.work_dir, args.strokes)
    os.environ["MMPOLYP_BUDGET"] = f"scribblepolyp_{data.budget}"
    sets = data.validation + (data.tests if args.test else ())
    with ThreadPoolExecutor(args.jobs) as pool:
        runs = {title: [Run(title, seed, data, args.cfg_options) for seed in args.seeds] for title in args.rows}
        started = {title: [pool.submit(in_own_process, run, sets) for run in row] for title, row in runs.items()}
    results = {title: [run.result() for run in row] for title, row in started.items()}
    print("\n\n".join(table(results, name) for name in sets))


if __name__ == "__main__":
    main()
