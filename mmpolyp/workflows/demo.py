"""The whole path on simulated frames, with no download."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mmpolyp.console import notify
from mmpolyp.data.images import read_image
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.phantoms import write_phantoms
from mmpolyp.data.sets import LabelledSet, checked_set, labels_of
from mmpolyp.data.sheets import tile, write_sheet
from mmpolyp.deploy.batch import predict_files
from mmpolyp.deploy.finder import PolypFinder
from mmpolyp.deploy.loading import StoredModel
from mmpolyp.deploy.outputs import plan_jobs
from mmpolyp.deploy.segmenter import Segmenter
from mmpolyp.deploy.trials import try_segmenter
from mmpolyp.engine.recipes import load_recipe
from mmpolyp.errors import UserError
from mmpolyp.evaluation.scores import Scores
from mmpolyp.storage import unused_path
from mmpolyp.workflows.sources import use_data
from mmpolyp.workflows.train import train

_TRAIN_FRAMES, _TEST_FRAMES, _SHEET_COLUMNS = 200, 24, 6


def run_demo(out: Path | None = None, options: Sequence[str] = ()) -> tuple[Path, Scores]:
    """The folder that holds the results, and the scores on frames that training never saw."""
    cfg = load_recipe("demo", options)
    out = out or unused_path(Path("mmpolyp-demo"))
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise UserError(f"{out} is not an empty folder. Choose another --out.")
    notify(f"Drawing simulated frames in {out / 'data'}")
    write_phantoms(out / "data/train", _TRAIN_FRAMES, seed=0, labels=("scribbles",))
    write_phantoms(out / "data/test", _TEST_FRAMES, seed=1, labels=("masks",))

    use_data(cfg, out / "data/train")
    segmenter = Segmenter(StoredModel.read(train(cfg, out / "run").path))
    predict_files(plan_jobs(out / "data/test/images", out, overwrite=False), out, PolypFinder(segmenter))
    train_set, test_set = (checked_set(list_frames(out / "data" / part)) for part in ("train", "test"))
    write_sheet(out / "overview.png", _overview(segmenter, train_set, test_set), _SHEET_COLUMNS)
    return out, try_segmenter(segmenter, test_set).scores


def _overview(segmenter: Segmenter, train_set: LabelledSet, test_set: LabelledSet) -> list[np.ndarray]:
    """Training frames with their strokes, above test frames with the model's outlines."""
    tiles = []
    for frame in train_set.frames[:_SHEET_COLUMNS]:
        rgb = read_image(frame.image)
        tiles.append(
            tile(rgb, "training: two strokes", labels_of(frame, "scribble", train_set.encoding, rgb.shape[:2]))
        )
    for frame in test_set.frames[:_SHEET_COLUMNS]:
        rgb = read_image(frame.image)
        tiles.append(tile(rgb, "unseen: the model's outline", segmenter(rgb).mask.astype(np.uint8)))
    return tiles
