"""Training, distilling, affinity, prediction and scoring, each timed in turns with what users would run instead."""

import argparse
import json
import multiprocessing
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from interleaving import call, race, speedup

CASES = ("train", "distill", "affinity", "predict", "score")


def measure(case: str, folder: Path) -> dict[str, Any]:
    """A case's `prepare` names its contenders beyond "baseline" and "product", and describes the work."""
    print(f"Timing {case}", file=sys.stderr)
    about = call(case, "prepare", folder)
    others = about.pop("others", [])
    figures, results = race(case, {name: name for name in ("baseline", "product", *others)}, folder)
    for name in others:
        pair = (name, "product") if name.startswith("baseline") else ("baseline", name)
        figures[name].update(speedup(*(figures[each] for each in pair)))
    if results["product"] is not None:
        about["largest_difference"] = float(np.abs(results["product"] - results["baseline"]).max())
    return {**speedup(figures["baseline"], figures["product"]), **about, **figures}


def table(results: dict[str, Any]) -> str:
    lines = [["Case", "Contender", "Images/s", "Peak MB", "Warm-up, s", "Speed-up [spread]"], ["---"] * 6]
    for case in filter(results.get, CASES):
        for name, figures in results[case].items():
            if isinstance(figures, dict):
                ratio = results[case] if name == "product" else figures
                costs = [str(figures[key]) for key in ("images_per_second", "peak_megabytes", "warm_up_seconds")]
                lines.append([case, name, *costs, f"{ratio['speedup']} {ratio['spread']}" if "spread" in ratio else ""])
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--only", nargs="+", choices=CASES, default=CASES)
    args = parser.parse_args()
    start = time.monotonic()
    with tempfile.TemporaryDirectory() as temporary:
        try:
            about = call("common", "prepare", Path(temporary))
            results = {**about, **{case: measure(case, Path(temporary)) for case in args.only}}
        except EOFError:
            for waiting in multiprocessing.active_children():
                waiting.terminate()
            sys.exit("A contender failed.")
    results["minutes"] = round((time.monotonic() - start) / 60, 1)
    print(json.dumps(results, indent=1) if args.json else f"{json.dumps(about)}\n\n{table(results)}")


if __name__ == "__main__":
    main()
