"""Fine-tuning at a new centre: simulated strokes on 50 frames train, and the other 50 are scored. It resumes."""

import argparse
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path

from mmpolyp.cli import main as mmpolyp
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.scribbling import scribble_set
from mmpolyp.deploy.interfaces import RunOptions
from mmpolyp.deploy.trials import run_trial
from mmpolyp.deploy.zoo import BUNDLED, find_model
from mmpolyp.evaluation.diagnosis_text import format_value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the new centre's 100 images and masks")
    parser.add_argument("--model", default=BUNDLED)
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/fine_tune"))
    parser.add_argument("--cfg-options", nargs="+", default=[], metavar="KEY=VALUE", help="for every row")
    args = parser.parse_args()
    strokes, scored = args.work_dir / "strokes", args.work_dir / "last"
    if not strokes.exists():
        for number, frame in enumerate(list_frames(args.data).frames):
            for path in (frame.image, frame.mask):
                (folder := args.work_dir / ("first" if number < 50 else "last") / path.parent.name).mkdir(
                    0o755, True, True
                )
                shutil.copyfile(path, folder / path.name)
        scribble_set(args.work_dir / "first", strokes)

    rows = {
        "init": ["scribblepolyp_finetune", "--init", args.model],
        "imagenet": ["scribblepolyp_finetune", "--cfg-options", f"guide={args.model}"],
    }
    models = {"untuned": find_model(args.model)}
    for title, recipe in rows.items():
        run = args.work_dir / title
        if title != "init" and not run.exists():  # the same labels, which need not be made again
            shutil.copytree(args.work_dir / "init/pseudo_labels", run / "pseudo_labels")
        where = ["--data", str(strokes), "--holdout", "0", "--work-dir", str(run), "--resume"]
        with redirect_stdout(sys.stderr):
            if mmpolyp(["train", *recipe, *where, "--cfg-options", "randomness.seed=0", *args.cfg_options]):
                sys.exit(1)
        models[title] = find_model(run)
    trials = {title: run_trial(path, scored, RunOptions(fp32=True)) for title, path in models.items()}
    for title, trial in trials.items():
        lead = format_value(trials["init"].minus(trial), "dice", signed=True)
        print(f"{title}: Dice {format_value(trial.scores, 'dice')}; init minus this: {lead}")


if __name__ == "__main__":
    main()
