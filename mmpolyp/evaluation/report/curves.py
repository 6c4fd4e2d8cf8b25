"""Training curves, from the logs in a work folder."""

import json
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from matplotlib.figure import Figure

from mmpolyp.evaluation.figures import literal, png_of
from mmpolyp.evaluation.report.page import Section

_CURVES = {"loss": "Training loss", "polyp/dice": "Validation Dice", "polyp/stroke_dice": "Validation Dice on strokes"}

Curves = dict[str, dict[int, float]]


def read_curves(run: Path) -> Curves:
    """A resumed run's log replaces the steps that it repeats."""
    curves: Curves = defaultdict(dict)
    for log in sorted(run.glob("*/vis_data/scalars.json")):
        for line in log.read_bytes().splitlines():
            with suppress(ValueError, KeyError, TypeError):  # a kill may cut a line short
                scalars = json.loads(line)
                for key in _CURVES.keys() & scalars:
                    curves[key][int(scalars["step"])] = float(scalars[key])
    return curves


def curves_section(runs: Mapping[str, Path]) -> Section:
    """A run of several stages gets a line for each."""
    lines = {
        f"{name} {folder.relative_to(run).as_posix().strip('.')}".strip(): curves
        for name, run in runs.items()
        for folder in (run, *map(run.joinpath, ("guide", "stage1", "stage2", "teacher", "baseline", "student")))
        if (curves := read_curves(folder))
    }
    if not (keys := [key for key in _CURVES if any(key in curves for curves in lines.values())]):
        return Section("Training", "No training log lies beside the model.")
    figure = Figure(figsize=(1.5 + 4.5 * len(keys), 3.4), layout="constrained")
    panels = figure.subplots(1, len(keys), squeeze=False)[0]
    for axes, key in zip(panels, keys, strict=True):
        for number, curves in enumerate(lines.values()):
            steps = sorted(curves[key])
            marker = "o" if len(steps) < 12 else ""
            axes.plot(steps, [curves[key][step] for step in steps], f"C{number}", marker=marker, linewidth=1)
        axes.set(title=_CURVES[key], xlabel="Step", xlim=(0, None))
    figure.legend(panels[0].lines, map(literal, lines), loc="outside right upper", fontsize=8)
    return Section("Training", plots={"Training curves": png_of(figure)})
