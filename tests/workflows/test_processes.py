"""Several processes under torchrun, over gloo."""

import shutil

import pytest
import torch
from support import (
    PAPER_LOSSES,
    QUICK,
    REPOSITORY,
    TINY_CLASSIFIER,
    interrupt_at,
    same_weights,
    steps,
    torchrun,
    weights,
)

from mmpolyp.engine.checkpoints import read_checkpoint
from mmpolyp.engine.recipes import load_recipe
from mmpolyp.workflows.evaluate import evaluate_checkpoint
from mmpolyp.workflows.sources import use_data


def test_two_processes_use_every_alignment_and_end_equal(phantoms, tmp_path):
    data = ["--data", phantoms.train, "--val", phantoms.val, "--work-dir", tmp_path / "run"]
    options = [*QUICK, *steps(10), "default_hooks.save.type=SaveEachRank"]
    torchrun(REPOSITORY / "tests/support.py", "train", "demo", *data, "--cfg-options", *options)
    (first, losses), (second, _) = (torch.load(tmp_path / f"run/rank{rank}.pt") for rank in (0, 1))
    assert same_weights(first, second)
    assert {"align.loss_scale", "align.loss_local_global", "align.loss_affinity"} <= set(losses)


def test_scores_depend_on_neither_batch_size_nor_processes(trained, phantoms, tmp_path):
    def scores(batch_size):
        cfg = load_recipe("demo", [*QUICK, f"test_dataloader.batch_size={batch_size}"])
        use_data(cfg, phantoms.val)
        return evaluate_checkpoint(cfg, str(trained / "model.safetensors"), tmp_path)

    expected = scores(1)
    assert scores(2) == pytest.approx(expected, abs=1e-4)
    assert scores(4) == pytest.approx(expected, abs=1e-4)
    where = ["--data", phantoms.val, "--work-dir", tmp_path, "--launcher", "pytorch"]
    printed = torchrun(REPOSITORY / "tools/test.py", "demo", trained / "iter_60.pth", *where, "--cfg-options", *QUICK)
    values = {line.split()[0]: float(line.split()[1]) for line in printed.stdout.splitlines() if "polyp/" in line}
    assert len(values) == 5
    assert values == pytest.approx({key: expected[key] for key in values}, abs=1e-4)


def test_distiller_trains_in_two_processes_in_bf16_and_resumes_exactly(distilled, pairs, tmp_path):
    def train(folder, *options, check=True):
        for stage in ("teacher", "baseline"):
            shutil.copytree(distilled / stage, tmp_path / folder / stage, dirs_exist_ok=True)
        options = [*TINY_CLASSIFIER, "train_cfg.max_epochs=3", "default_hooks.checkpoint.interval=1", *options]
        where = ["--data", pairs, "--work-dir", tmp_path / folder, "--resume", "--cfg-options", *options]
        where += ["optim_wrapper.enabled=True", "default_hooks.save.type=SaveEachRank"]
        return torchrun(REPOSITORY / "tests/support.py", "train", PAPER_LOSSES, *where, check=check)

    train("whole")
    (first, losses), (second, _) = (torch.load(tmp_path / f"whole/student/rank{rank}.pt") for rank in (0, 1))
    assert {"loss_discriminator", "loss_alignment", "loss_triplet"} <= set(losses)
    assert all(torch.equal(first[key], second[key]) for key in first if "running" not in key)

    assert train("stopped", *interrupt_at(7), check=False).returncode
    assert "epoch_2.pth" in train("stopped").stderr
    assert same_weights(*(weights(tmp_path / folder / "model.safetensors") for folder in ("whole", "stopped")))


def test_peer_methods_train_in_two_processes_and_resume_exactly(phantoms, tmp_path):
    (tmp_path / "peers.py").write_text(f"""
_base_ = {str(REPOSITORY / "configs/demo.py")!r}
model = dict(alignment_mode="all", alignments=[
    dict(type="mmpolyp.DualDecoderAlignment", head=_base_.model.decode_head),
    dict(type="mmpolyp.MeanTeacherAlignment", passes=2, ramp=0.1),
    dict(type="mmpolyp.GatedCRFAlignment", radius=2),
    dict(type="mmpolyp.PseudoLabelAlignment"),
])
custom_hooks = [dict(type="mmpolyp.PredictionEnsembleHook", updates=3, confidence=0.5)]
""")

    def train(folder, *options, check=True):
        where = ["--data", phantoms.train, "--holdout", 0, "--work-dir", tmp_path / folder, "--resume"]
        options = ["--cfg-options", *QUICK, *steps(9, 3), "default_hooks.save.type=SaveEachRank", *options]
        return torchrun(REPOSITORY / "tests/support.py", "train", tmp_path / "peers.py", *where, *options, check=check)

    train("whole")
    assert same_weights(*(torch.load(tmp_path / f"whole/rank{rank}.pt")[0] for rank in (0, 1)))
    logged = read_checkpoint(tmp_path / "whole/iter_9.pth")["message_hub"]["log_scalars"]
    for name in ("dmpls", "ustm", "gated_crf", "pseudo_labels"):
        assert logged[f"train/align.loss_{name}"].current() > 0, name
    assert train("stopped", *interrupt_at(7), check=False).returncode
    assert "iter_6.pth" in train("stopped").stderr
    assert same_weights(*(weights(tmp_path / folder / "model.safetensors") for folder in ("whole", "stopped")))
