"""Cross-validate each config of a folder, and print the white-light paper's Table 1. Run it again to resume."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import timeit
from pathlib import Path
from typing import Any

import numpy as np

import mmpolyp
from mmpolyp.engine.recipes import load_recipe
from mmpolyp.evaluation.diagnosis_text import format_value


def design(config: Path) -> str:
    """All that the teacher and the baseline depend on. Configs that agree in it share those two."""
    recipe = load_recipe(config).to_dict()
    del recipe["model"]["losses"]
    return json.dumps(recipe)


def share_first_stages(source: Path, run: Path) -> None:
    for pattern in ("folds.json", "fold*/split.json", "fold*/teacher/*.safetensors", "fold*/baseline/*.safetensors"):
        for path in source.glob(pattern):
            if not (target := run / path.relative_to(source)).exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(path, target)


def milliseconds(model: Path) -> float:
    """The median time from one crop in memory to its probabilities."""
    classifier, crop = mmpolyp.load(model), np.zeros((448, 448, 3), np.uint8)
    return 1000 * statistics.median(timeit.repeat(lambda: classifier(crop), number=1, repeat=30))


def row(title: str, stage: str, run: Path) -> list[str]:
    summary: dict[str, Any] = json.loads((run / "summary.json").read_text())
    scores = summary[stage]
    accuracies = [fold["accuracy"] for fold in scores["folds"]]
    return [
        title,
        f"{milliseconds(run / 'fold1' / stage):.0f}",
        *(f"{accuracy:.1%}" for accuracy in (*accuracies, statistics.mean(accuracies))),
        format_value(scores, "auc"),
        format_value(summary["student_minus_baseline"], "auc", signed=True) if stage == "student" else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("configs", type=Path, nargs="+", help="config files, or folders of them")
    parser.add_argument("--data", type=Path, required=True, help="a pairs CSV or CPC-Paired's folder")
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/white_light"))
    args = parser.parse_args()

    rows: dict[Path, list[list[str]]] = {}
    first_of_design: dict[str, Path] = {}
    for config in [each for path in args.configs for each in (sorted(path.glob("*.py")) if path.is_dir() else [path])]:
        run = args.work_dir / config.resolve().parent.name / config.stem
        first = first_of_design.setdefault(design(config), run)
        if not (run / "summary.json").is_file():
            share_first_stages(first, run)
            command = ["crossval", config, "--data", args.data, "--work-dir", run, "--resume"]
            subprocess.run([sys.executable, "-m", "mmpolyp", *command], stdout=sys.stderr, check=True)
        if first not in rows:
            backbone = load_recipe(config).model.backbone.get("model_name", config.stem)
            rows[first] = [row(f"{stage.capitalize()}, {backbone}", stage, run) for stage in ("teacher", "baseline")]
        rows[first].append(row(f"Student, `{config.stem}`", "student", run))

    body = [cells for group in rows.values() for cells in group]
    folds = [f"Fold {number}" for number in range(1, len(body[0]) - 4)]
    header = ["Model", "ms an image", *folds, "Mean accuracy", "AUC", "AUC minus baseline's"]
    print("\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *body)))


if __name__ == "__main__":
    main()
