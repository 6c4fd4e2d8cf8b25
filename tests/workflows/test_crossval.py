import csv
import json
from collections import defaultdict
from pathlib import Path

import pytest
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from sklearn.metrics import roc_auc_score
from support import TINY_CLASSIFIER, write_pairs

from mmpolyp.cls import PairedDataset
from mmpolyp.data.images import read_image


@pytest.fixture
def crossval(cli, tmp_path):
    def run(data, *options, flags=("--folds", "2"), fails=False):
        where = ["--data", data, "--work-dir", tmp_path / "run", *flags]
        done = cli("crossval", "wl_distill_cpu", *where, "--cfg-options", *TINY_CLASSIFIER, *options, fails=fails)
        return done if fails else (done, json.loads((tmp_path / "run/summary.json").read_text()))

    return run


def out_of_fold(tmp_path):
    with (tmp_path / "run/predictions.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_no_stage_sees_a_scored_or_calibration_patient(crossval, pairs, tmp_path, monkeypatch):
    seen, current = defaultdict(set), []

    @HOOKS.register_module(force=True)
    class NoteStage(Hook):
        def before_train(self, runner):
            current[:] = [Path(runner.work_dir).parts[-2:]]

    def noting(dataset, index, prepare=PairedDataset.prepare_data):
        info = dataset.get_data_info(index % len(dataset))
        paths = [Path(info["img_path"]), *(view.image for view in info["teacher_views"])]
        seen[current[0]] |= {f"l{path.name.split('-')[0]}" for path in paths}
        return prepare(dataset, index)

    monkeypatch.setattr(PairedDataset, "prepare_data", noting)
    done, summary = crossval(pairs, "default_hooks.note.type=NoteStage", "train_cfg.max_epochs=6", flags=())
    rows = out_of_fold(tmp_path)
    assert len(seen) == 15
    for (fold, stage), lesions in seen.items():
        scored = {row["lesion"] for row in rows if (f"fold{row['fold']}", row["model"]) == (fold, stage)}
        calibration = set(json.loads((tmp_path / "run" / fold / "split.json").read_text())["calibration"])
        assert (len(scored), len(calibration), len(lesions), len(scored | calibration | lesions)) == (4, 2, 14, 20)

    for stage in ("teacher", "baseline", "student"):
        own = [row for row in rows if row["model"] == stage]
        auc = roc_auc_score([row["label"] == "adenoma" for row in own], [float(row["p_adenoma"]) for row in own])
        assert summary[stage]["auc"] == pytest.approx(auc)
        assert auc > 0.8
    assert "ASGE PIVI" in done.out
    assert all(read_image(tmp_path / f"run/{name}.png").std() > 10 for name in ("roc", "confusion", "features"))


def test_shuffled_labels_score_near_chance(crossval, tmp_path):
    data = write_pairs(tmp_path, patients=80, frames=2, shuffle_labels=True)
    _, summary = crossval(data, "train_cfg.max_epochs=4")
    assert all(abs(summary[stage]["auc"] - 0.5) < 0.17 for stage in ("teacher", "baseline", "student"))


def test_resumes_by_stage_and_is_not_overwritten(crossval, pairs, tmp_path):
    _, whole = crossval(pairs)
    assert "--resume" in crossval(pairs, fails=True).err
    (tmp_path / "run/fold2/student/model.safetensors").unlink()
    done, resumed = crossval(pairs, flags=("--folds", "2", "--resume"))
    assert (done.err.count("has finished before"), done.err.count(": training")) == (5, 1)
    assert resumed == whole


def test_three_classes_odd_labels_and_unpaired_lesions(crossval, tmp_path):
    data = write_pairs(tmp_path, patients=12, frames=1, classes=("=1+1", "$<b>_^$", "c"))
    data.write_text(data.read_text().replace("nbi/0-0.png", "").replace("wl/1-0.png", ""))
    _, summary = crossval(data, flags=("--folds", "2", "--positive-class", "C"))
    assert (summary["student"]["images"], summary["teacher"]["images"]) == (11, 11)
    assert summary["student"]["positive_class"] == "c"
    assert {row["label"] for row in out_of_fold(tmp_path)} == {"'=1+1", "$<b>_^$", "c"}


def test_a_fold_with_one_class_has_no_auc_and_the_run_goes_on(crossval, tmp_path):
    data = write_pairs(tmp_path, patients=10, frames=1)
    folds = [["l0", "l2"], ["l1", "l3", "l4", "l6"], ["l5", "l7", "l8", "l9"]]
    (tmp_path / "run").mkdir()
    (tmp_path / "run/folds.json").write_text(json.dumps({"format_version": 1, "folds": folds}))
    _, summary = crossval(data, flags=("--folds", "3"))
    assert [fold["auc"] is None for fold in summary["student"]["folds"]] == [True, False, False]
    assert 0 <= summary["student"]["auc"] <= 1
