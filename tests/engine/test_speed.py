import json

import pytest
import torch
from mmengine.hooks import Hook
from mmengine.registry import HOOKS
from support import QUICK, TINY_CLASSIFIER, same_weights, steps, weights
from torch.utils._python_dispatch import TorchDispatchMode

from mmpolyp.engine.checkpoints import latest_checkpoint

OWN_CLASSES = ["train_dataloader.dataset.classes=None", "positive_class=adenoma"]


class HostReads(TorchDispatchMode):
    """Records the operations whose result a GPU would have to wait for."""

    def __init__(self):
        super().__init__()
        self.found, self.operations = [], 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        name = function.overloadpacket.__name__
        by_mask = name.startswith("index") and any(getattr(each, "dtype", None) == torch.bool for each in args[1])
        self.operations += 1
        if by_mask or name in ("_local_scalar_dense", "item", "nonzero", "masked_select", "equal"):
            self.found.append(name)
        return function(*args, **(kwargs or {}))


@HOOKS.register_module()
class WatchSecondStep(Hook):
    priority = "LOWEST"
    watches = []  # noqa: RUF012

    def before_train_iter(self, runner, batch_idx, data_batch=None):
        if runner.iter == 1:
            self.watches.append(HostReads().__enter__())

    def after_train_iter(self, runner, batch_idx, data_batch=None, outputs=None):
        if runner.iter == 1:
            self.watches[-1].__exit__(None, None, None)


@pytest.fixture
def train(cli, phantoms, tmp_path):
    def run(name, *options, fails=False):
        data = ["--data", phantoms.train, "--holdout", 0, "--work-dir", tmp_path / name]
        return cli("train", "demo", *data, "--cfg-options", *QUICK, *options, fails=fails)

    return run


def test_no_step_reads_from_the_device(train, cli, pairs, tmp_path):
    watch = "default_hooks.watch.type=WatchSecondStep"
    train("seg", *steps(3), "model.alignment_mode=all", watch)
    size = ["--cfg-options", *TINY_CLASSIFIER, "train_dataloader.num_workers=0", watch]
    cli("train", "wl_distill_cpcpaired", "--data", pairs, "--work-dir", tmp_path / "cls", *size, *OWN_CLASSES)
    assert [(each.found, each.operations > 100) for each in WatchSecondStep.watches] == [([], True)] * 4


def test_deferred_logs_equal_the_stock_hooks(train, tmp_path):
    logs = []
    for name in ("mmpolyp.DeferredLogHook", "RuntimeInfoHook"):
        train(name, *steps(13), "default_hooks.logger.interval=4", f"default_hooks.runtime_info.type={name}")
        (scalars,) = (tmp_path / name).glob("*/vis_data/scalars.json")
        logs.append([json.loads(line)["loss"] for line in scalars.read_text().splitlines()])
    assert logs[0] == logs[1] and len(logs[0]) >= 3
    assert same_weights(*map(weights, tmp_path.glob("*/model.safetensors")))


def test_a_deferred_loss_is_read_before_a_checkpoint(train, tmp_path):
    assert "not finite" in train("run", *steps(9, 4), "optim_wrapper.optimizer.lr=1e30", fails=True).err
    assert latest_checkpoint(tmp_path / "run") is None


def test_compiled_backbone_has_a_graph_for_each_size_and_no_more(train, tmp_path):
    sizes = []

    @torch._dynamo.register_backend
    def counting(graph, inputs):
        sizes.append(next(each.shape[-1] for each in inputs if each.shape[:2] == (2, 3)))
        return graph.forward

    scales = "model.alignments.0.sizes=[96]"
    hook = ["default_hooks.compile.type=mmpolyp.CompileBackboneHook", "default_hooks.compile.backend=counting"]
    train("compiled", *steps(9), scales, *hook)
    train("plain", *steps(9), scales)
    assert sorted(sizes) == [32, 64, 96]
    assert same_weights(*map(weights, tmp_path.glob("*/model.safetensors")))
