import itertools
import math
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from mmengine.logging import MessageHub
from mmengine.registry import init_default_scope
from mmengine.structures import PixelData
from mmseg.structures import SegDataSample
from support import REPOSITORY

from mmpolyp.engine.recipes import load_recipe
from mmpolyp.ops.crf import gated_crf
from mmpolyp.seg import DualDecoderAlignment, ForwardPass, MeanTeacherAlignment, PolypDataPreProcessor


@pytest.fixture(autouse=True)
def hub():
    init_default_scope("mmseg")
    torch.manual_seed(0)
    yield MessageHub.get_current_instance()
    MessageHub.get_current_instance().pop_info("loop_stage")


def test_gated_crf_equals_a_sum_over_pairs():
    logit, colours = torch.randn(2, 1, 5, 6, requires_grad=True), 0.3 * torch.rand(2, 3, 5, 6)
    classes, naive = torch.cat([logit.sigmoid(), 1 - logit.sigmoid()], dim=1), 0
    for (y, x), (v, u) in itertools.permutations(np.ndindex(5, 6), 2):
        if max(abs(y - v), abs(x - u)) <= 2:
            exponent = ((y - v) ** 2 + (x - u) ** 2) / 36 + (colours[..., y, x] - colours[..., v, u]).square().sum(
                1
            ) / 0.01
            naive += (torch.exp(-exponent / 2) * (1 - (classes[..., y, x] * classes[..., v, u]).sum(1))).mean() / 30
    ours = gated_crf(logit.sigmoid(), colours, 2, 6, 0.1)
    torch.testing.assert_close(ours, naive)
    torch.testing.assert_close(torch.autograd.grad(ours, logit), torch.autograd.grad(naive, logit))


@pytest.mark.parametrize("mixing_weight", [0, 0.5])
def test_dmpls_equals_its_definition(mixing_weight):
    head = {"type": "mmpolyp.SANetHead", "in_channels": [4, 4, 4], "channels": 4}
    alignment = DualDecoderAlignment(head, dropout=0, mixing_weight=mixing_weight)
    features, first = list(torch.randn(3, 2, 4, 8, 8)), torch.randn(2, 1, 8, 8)
    labels = torch.tensor([0, 1, 255])[torch.randint(3, (2, 1, 8, 8))]
    samples = [SegDataSample(gt_sem_seg=PixelData(data=each)) for each in labels]
    step = ForwardPass(
        None, features, first, None, np.random.default_rng(0), True, samples, SimpleNamespace(with_neck=False)
    )

    share, pair = np.random.default_rng(0).random(), (first.sigmoid(), alignment.head(features).sigmoid())
    mixed = (share * pair[0] + (1 - share) * pair[1] > 0.5).float()
    sides = [(p, mixed) for p in pair] + [(1 - p, 1 - mixed) for p in pair]
    dice = torch.stack([1 - (2 * (p * t).sum((1, 2, 3)) + 1) / ((p + t).sum((1, 2, 3)) + 1) for p, t in sides]).mean()
    strokes = F.binary_cross_entropy(pair[1][labels != 255], labels[labels != 255].float())
    torch.testing.assert_close(alignment(step), strokes / 2 + mixing_weight * dice)


def test_ustm_follows_the_student_and_compares_sure_pixels_in_place(hub, monkeypatch):
    monkeypatch.setattr(MeanTeacherAlignment, "_NOISE", 0)
    model = SimpleNamespace(backbone=torch.nn.Conv2d(3, 1, 1), decode_head=torch.nn.Identity(), with_neck=False)
    alignment, images = MeanTeacherAlignment(momentum=0.75, passes=2), 4 * torch.randn(2, 3, 8, 8)
    alignment.attach(model)

    def loss(step):
        hub.update_info_dict({"loop_stage": "train", "iter": step, "max_iters": 4})
        model.backbone.bias.data += 1
        return alignment(
            ForwardPass(images, [], model.backbone(images), None, np.random.default_rng(1), True, (), model)
        )

    assert loss(0) < 1e-12  # the teacher starts as the student
    ours, student, rise = loss(2), model.backbone(images), math.exp(-5 / 4)
    teacher = (student - 0.75).sigmoid()
    sure = -(teacher * teacher.log() + (1 - teacher) * (1 - teacher).log()) < (0.75 + 0.25 * rise) * math.log(2)
    assert 0 < sure.float().mean() < 1
    torch.testing.assert_close(ours, rise * (student.sigmoid() - teacher)[sure].square().mean())


def test_pseudo_labels_move_with_their_frame():
    labels = (torch.rand(4, 1, 32, 32) > 0.5).long()
    samples = [SegDataSample(gt_sem_seg=PixelData(data=each), pseudo_labels=PixelData(data=each)) for each in labels]
    augments = load_recipe("scribblepolyp_cpu").model.data_preprocessor.batch_augments
    batch = PolypDataPreProcessor(augments)({"inputs": list(torch.zeros(4, 3, 32, 32)), "data_samples": samples}, True)
    for sample, before in zip(batch["data_samples"], labels, strict=True):
        assert torch.equal(sample.pseudo_labels.data, sample.gt_sem_seg.data)
        assert not torch.equal(sample.pseudo_labels.data, before)


@pytest.mark.parametrize("budget", ["scribblepolyp_cpu", "scribblepolyp_sunseg"])
def test_rows_share_their_budget(budget, monkeypatch):
    monkeypatch.setenv("MMPOLYP_BUDGET", budget)
    expected = load_recipe(budget)
    for path in (REPOSITORY / "projects/scribblepolyp/rows").glob("[!_p]*.py"):  # plus_* have a longer budget
        row = load_recipe(path)
        assert row.model != expected.model
        assert row.model.backbone.model_name == expected.model.backbone.model_name
        assert all(row[key] == expected[key] for key in ("train_cfg", "train_dataloader", "optim_wrapper"))
