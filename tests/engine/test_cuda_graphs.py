import copy
from types import SimpleNamespace

import pytest
import torch

from mmpolyp.engine.backbone import TimmBackbone
from mmpolyp.engine.cuda_graphs import CudaGraphHook, replay_for_inference

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")


def twins():
    torch.manual_seed(0)
    backbone = TimmBackbone("resnet10t", pretrained=False, zero_init_last=False).cuda()
    return backbone, copy.deepcopy(backbone)


def test_replayed_steps_equal_eager_ones_over_shapes_passes_and_accumulation():
    plain, replayed = twins()
    hook, runner = CudaGraphHook(), SimpleNamespace(distributed=False, model=SimpleNamespace(backbone=replayed))
    hook.before_train(runner)
    for step, sides in enumerate([(64, 96), (96, 64), (64,), (64, 96), (96, 96), (64, 64)]):
        hook.before_train_iter(runner, step)
        batches = [torch.randn(4, 3, side, side, device="cuda") for side in sides]
        for backbone in (plain, replayed):
            sum(level.square().mean() for batch in batches for level in backbone(batch)[1:]).backward()
            if step % 2:
                torch.optim.SGD(backbone.parameters(), 0.01).step()
                backbone.zero_grad()
    assert len(hook._recordings) == 4
    torch.testing.assert_close(replayed.state_dict(), plain.state_dict(), rtol=1e-2, atol=1e-3)


def test_replayed_inference_equals_eager_inference():
    plain, replayed = (backbone.eval() for backbone in twins())
    replay_for_inference(replayed)
    batches = [torch.randn(1, 3, side, side, device="cuda") for side in (64, 64, 96, 64)]
    with torch.inference_mode():
        found, expected = ([backbone(batch) for batch in batches] for backbone in (replayed, plain))
    torch.testing.assert_close(found, expected, rtol=1e-3, atol=1e-3)
