"""Train ScribblePolyp and its baselines on one budget, and print their table. Run it again to resume."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

VALIDATION_SETS = ("val", "val-other-centre")
TEST_SETS = ("test-kvasir", "test-clinicdb")
# Title: command, recipe, and the labels that it may read.
ROWS = {
    "ScribblePolyp": ("train", "scribblepolyp_cpu", "scribbles"),
    "Partial BCE": ("train", "sanet_partial_bce_cpu", "scribbles"),
    "Dense masks": ("train", "sanet_dense_cpu", "masks"),
    "ScribblePolyp, self-trained": ("selftrain", "scribblepolyp_cpu", "scribbles"),
}
MMPOLYP = [sys.executable, "-m", "mmpolyp"]


def training_copy(data: Path, work_dir: Path, labels: str) -> Path:
    """The training frames with one kind of label, so that a run cannot read the other."""
    copy = work_dir / f"train-{labels}"
    for folder in ("images", labels):
        shutil.copytree(data / "train" / folder, copy / folder, copy_function=shutil.copyfile, dirs_exist_ok=True)
        (copy / folder).chmod(0o755)
    return copy


def train(command: str, recipe: str, data: Path, val: Path, run: Path) -> dict[str, float]:
    """Wall time and peak memory of the whole command. A resumed run has neither."""
    resumed, start = run.exists(), time.monotonic()
    options = ["--data", str(data), "--val", str(val), "--work-dir", str(run), "--resume"]
    process = subprocess.Popen([*MMPOLYP, command, recipe, *options], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{recipe} failed.")
    return {} if resumed else {"minutes": (time.monotonic() - start) / 60, "gigabytes": usage.ru_maxrss / 1e6}


def score(run: Path, data: Path) -> dict[str, Any]:
    return json.loads(subprocess.check_output([*MMPOLYP, "test", "--model", run, "--data", data, "--json"]))


def table(results: dict[str, Any]) -> str:
    def dice(scores: dict[str, Any] | None) -> str:
        return "{:.3f} [{:.3f}, {:.3f}]".format(scores["dice"], *scores["intervals"]["dice"]) if scores else ""

    sets = (*VALIDATION_SETS, *TEST_SETS)
    lines = [["Method", *(f"`{name}`" for name in sets), "Minutes", "Peak GB"], ["---"] * (len(sets) + 3)]
    for title, row in results.items():
        costs = [f"{row[key]:.1f}" if key in row else "" for key in ("minutes", "gigabytes")]
        lines.append([title, *(dice(row.get(name)) for name in sets), *costs])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"holds train, {', '.join(VALIDATION_SETS + TEST_SETS)}")
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/scribblepolyp"))
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS), metavar="TITLE")
    parser.add_argument("--test", action="store_true", help="score the test sets too, once recipes are fixed")
    args = parser.parse_args()

    stored = args.work_dir / "results.json"
    results = json.loads(stored.read_text()) if stored.exists() else {}
    for title in args.rows:
        command, recipe, labels = ROWS[title]
        run = args.work_dir / f"{command}-{recipe}"
        if title not in results:
            copy = training_copy(args.data, args.work_dir, labels)
            results[title] = train(command, recipe, copy, args.data / "val", run)
        for name in VALIDATION_SETS + (TEST_SETS if args.test else ()):
            results[title][name] = results[title].get(name) or score(run, args.data / name)
            stored.write_text(json.dumps(results, indent=1) + "\n")
    print(table(results))


if __name__ == "__main__":
    main()
