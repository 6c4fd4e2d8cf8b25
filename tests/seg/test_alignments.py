import copy
from types import SimpleNamespace

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from mmengine.logging import MessageHub
from mmengine.registry import init_default_scope
from mmengine.structures import PixelData
from mmseg.registry import MODELS
from mmseg.structures import SegDataSample

from mmpolyp.engine.recipes import load_recipe
from mmpolyp.seg import AffinityPropagationHook, ForwardPass, LocalGlobalAlignment, ScaleAlignment
from mmpolyp.seg.plain import plain_model

IMAGES = torch.randn(2, 3, 64, 64, generator=torch.Generator().manual_seed(0))


def samples():
    return [SegDataSample(gt_sem_seg=PixelData(data=torch.eye(64).long()[None])) for _ in IMAGES]


def build(config=None, **changes):
    init_default_scope("mmseg")
    return MODELS.build({**(config or load_recipe("demo").model), **changes})


def forward_pass(predict, logit):
    return ForwardPass(IMAGES, [], logit, predict, np.random.default_rng(0), align_corners=True)


def test_scale_is_the_mse_of_probabilities_with_gradients_on_both_sides():
    def up(maps, size):
        return F.interpolate(maps, size, mode="bilinear", align_corners=True)

    network = torch.nn.Conv2d(3, 1, 8, 8)
    ours = ScaleAlignment(sizes=[64, 96])(forward_pass(network, network(IMAGES)))
    naive = (up(network(IMAGES), 64).sigmoid() - up(network(up(IMAGES, 96)), 64).sigmoid()).square().mean()
    torch.testing.assert_close(ours, naive)
    torch.testing.assert_close(torch.autograd.grad(ours, network.weight), torch.autograd.grad(naive, network.weight))


def test_local_global_compares_the_same_window_and_detaches_the_whole():
    network, alignment = torch.nn.Conv2d(3, 1, 1), LocalGlobalAlignment(sizes=[24])
    assert alignment(forward_pass(network, network(IMAGES))) < 1e-12
    whole = torch.zeros(2, 1, 64, 64, requires_grad=True)
    alignment(forward_pass(network, whole)).backward()
    assert whole.grad is None
    assert network.weight.grad.any()


@pytest.mark.parametrize(("mode", "count"), [("one", 1), ("all", 3)])
def test_one_alignment_a_step_or_all(mode, count):
    np.random.seed(0)
    MessageHub.get_current_instance().pop_info("loop_stage")  # left by any interrupted run
    model = build(alignment_mode=mode)
    drawn = [{key for key in model.loss(IMAGES, samples()) if key.startswith("align")} for _ in range(12)]
    assert {len(keys) for keys in drawn} == {count}
    assert set.union(*drawn) == {"align.loss_scale", "align.loss_local_global", "align.loss_affinity"}


@MODELS.register_module(force=True)
class MirrorAlignment(torch.nn.Module):
    def forward(self, step):
        return F.mse_loss(step.predict(step.images.flip(-1)).flip(-1).sigmoid(), step.logit.sigmoid())


def test_a_users_alignment_joins_the_objective():
    model = build(alignments=[{"type": "MirrorAlignment"}])
    losses = model.loss(IMAGES, samples())
    assert model.parse_losses(losses)[0] > losses["decode.loss_partial_bce"]


def test_hook_gives_the_alignments_loss_and_leaves_the_model_copyable():
    segmentor = build(alignments=[{"type": "mmpolyp.AffinityAlignment"}])
    stock = build(plain_model(load_recipe("demo").model))
    stock.load_state_dict(segmentor.state_dict())
    hook, runner = AffinityPropagationHook(), SimpleNamespace(model=stock)
    hook.before_train(runner)
    expected = segmentor(IMAGES, samples(), mode="loss")["align.loss_affinity"]
    torch.testing.assert_close(stock(IMAGES, samples(), mode="loss")["loss_affinity"], expected)
    copy.deepcopy(stock)
    hook.after_train(runner)
    assert "loss_affinity" not in stock(IMAGES, samples(), mode="loss")
