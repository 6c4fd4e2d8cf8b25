"""One round of the correction loop, with a set's own scribbles as the answers. Run it again to resume."""

import argparse
import json
import statistics
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from mmpolyp.data.frames import Frame
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.manifest import write_manifest
from mmpolyp.data.sets import checked_set
from mmpolyp.deploy.loading import StoredModel
from mmpolyp.deploy.segmenter import Segmenter
from mmpolyp.deploy.suggestions import most_useful, uncertainty
from mmpolyp.deploy.trials import try_segmenter
from mmpolyp.engine.recipes import load_recipe
from mmpolyp.workflows.sources import use_data
from mmpolyp.workflows.train import train

VALIDATION_SETS = ("val", "val-other-centre")
WARMUP_STEPS = 15
"""As many as in the whole recipe. Its share of a short run is too few, and training can collapse."""


def trained_on(frames: Sequence[Frame], run: Path, seed: int, steps: int) -> Segmenter:
    if not (run / "model.safetensors").is_file():
        write_manifest(run / "frames.csv", [replace(frame, mask=None) for frame in frames])
        cfg = load_recipe("sanet_partial_bce_cpu", [f"train_cfg.max_iters={steps}", f"randomness.seed={seed}"])
        cfg.param_scheduler[0].warmup = WARMUP_STEPS / steps
        use_data(cfg, run / "frames.csv", holdout=0)
        train(cfg, run, resume=True)
        for checkpoint in run.glob("*.pth"):
            checkpoint.unlink()
    return Segmenter(StoredModel.read(run))


def one_seed(args: argparse.Namespace, seed: int) -> dict[str, dict[str, float]]:
    frames = list_frames(args.data / "train").frames
    shuffled = [frames[index] for index in np.random.default_rng(seed).permutation(len(frames))]
    start, pool = shuffled[: args.frames], shuffled[args.frames :][: args.pool]
    first = trained_on(start, args.work_dir / f"seed{seed}/start", seed, args.steps)
    ranked = most_useful(pool, np.array([uncertainty(first(frame.image)) for frame in pool]), args.frames)
    added = {"random": pool[: args.frames], "uncertainty": [pool[index] for index in ranked]}

    models = {"none": first}
    for name, chosen in added.items():
        models[name] = trained_on(start + chosen, args.work_dir / f"seed{seed}/{name}", seed, args.steps)
    sets = {name: checked_set(list_frames(args.data / name)) for name in VALIDATION_SETS}
    return {
        name: {part: try_segmenter(model, data).scores["dice"] for part, data in sets.items()}
        for name, model in models.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"holds train, {' and '.join(VALIDATION_SETS)}")
    parser.add_argument("--work-dir", type=Path, default=Path("work_dirs/correction_loop"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--frames", type=int, default=40, help="to start with, and as many are added")
    parser.add_argument("--pool", type=int, default=500, help="unlabelled frames to choose from")
    parser.add_argument("--steps", type=int, default=100)
    args = parser.parse_args()

    by_seed = []
    for seed in args.seeds:
        if not (stored := args.work_dir / f"seed{seed}/dice.json").is_file():
            stored.write_text(json.dumps(one_seed(args, seed)))
        by_seed.append(json.loads(stored.read_text()))
    print(f"| Frames added by | {' | '.join(f'`{part}`' for part in VALIDATION_SETS)} |\n| --- | --- | --- |")
    for name in by_seed[0]:
        columns = [[seed[name][part] for seed in by_seed] for part in VALIDATION_SETS]
        cells = [f"{statistics.mean(each):.3f} ({', '.join(f'{dice:.3f}' for dice in each)})" for each in columns]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
