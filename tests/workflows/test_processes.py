"""Several processes under torchrun, over gloo."""

import pytest
import torch
from support import QUICK, REPOSITORY, same_weights, steps, torchrun

from mmpolyp.engine.recipes import load_recipe
from mmpolyp.workflows.evaluate import evaluate_checkpoint
from mmpolyp.workflows.sources import use_data

SAVE_EACH_RANK = """
import sys, torch
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from mmpolyp.cli import main

@HOOKS.register_module()
class SaveEachRank(Hook):
    losses = set()

    def after_train_iter(self, runner, batch_idx, data_batch=None, outputs=None):
        self.losses.update(outputs)

    def after_train(self, runner):
        torch.save((runner.model.state_dict(), sorted(self.losses)), f"{runner.work_dir}/rank{runner.rank}.pt")

sys.exit(main())
"""


def test_two_processes_use_every_alignment_and_end_equal(phantoms, tmp_path):
    (tmp_path / "script.py").write_text(SAVE_EACH_RANK)
    data = ["--data", phantoms.train, "--val", phantoms.val, "--work-dir", tmp_path / "run"]
    options = [*QUICK, *steps(10), "default_hooks.save.type=SaveEachRank"]
    torchrun(tmp_path / "script.py", "train", "demo", *data, "--cfg-options", *options)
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
