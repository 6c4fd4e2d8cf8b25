import math

import pytest
import torch

from mmpolyp.seg import BCEDiceLoss, MixedLabelLoss, PartialBCELoss


def batch(labelled_share, channels=1):
    torch.manual_seed(0)
    labels = torch.randint(2, (3, 30, 30))
    labels[torch.rand(labels.shape) >= labelled_share] = 255
    return torch.randn(3, channels, 30, 30, requires_grad=True), labels


def naive_bce(logits, labels):
    pairs = zip(logits.sigmoid().flatten().tolist(), labels.flatten().tolist(), strict=True)
    terms = [-math.log(p if label else 1 - p) for p, label in pairs if label != 255]
    return sum(terms) / len(terms)


def test_partial_bce_is_the_mean_over_labelled_pixels_alone():
    logits, labels = batch(0.01)
    loss = PartialBCELoss()(logits, labels, weight=None, ignore_index=255)
    assert loss.item() == pytest.approx(naive_bce(logits, labels))
    assert PartialBCELoss()(logits.masked_fill(labels[:, None] == 255, math.inf), labels) == loss


def test_two_class_head_gets_cross_entropy():
    logits, labels = batch(0.1, channels=2)
    expected = torch.nn.functional.cross_entropy(logits, labels, ignore_index=255)
    torch.testing.assert_close(PartialBCELoss(loss_weight=0.4)(logits, labels), 0.4 * expected)


def test_dense_loss_adds_each_images_soft_dice():
    logits, labels = batch(0.8)
    dice = []
    for probability, label in zip(logits[:, 0].sigmoid(), labels, strict=True):
        p, y = probability[label != 255], label[label != 255]
        dice.append(1 - ((2 * (p * y).sum() + 1) / (p.sum() + y.sum() + 1)).item())
    assert BCEDiceLoss()(logits, labels).item() == pytest.approx(naive_bce(logits, labels) + sum(dice) / 3)


@pytest.mark.parametrize("loss_type", [PartialBCELoss, BCEDiceLoss, MixedLabelLoss])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float16])
def test_batch_with_no_label_gives_zero_and_zero_gradients(loss_type, dtype):
    logits, labels = batch(0)
    with torch.autocast("cpu", torch.bfloat16, enabled=dtype != torch.float32):
        loss = loss_type()(logits.to(dtype), labels)
    loss.backward()
    assert loss == 0
    assert not logits.grad.any()


def test_mixed_batch_gives_each_frame_its_own_loss_at_equal_weight():
    logits, labels = batch(0.02)
    assert MixedLabelLoss()(logits, labels) == PartialBCELoss()(logits, labels)
    labels[1], labels[2] = torch.eye(30), 0
    parts = zip((PartialBCELoss(), BCEDiceLoss(), PartialBCELoss()), logits[:, None], labels[:, None], strict=True)
    torch.testing.assert_close(MixedLabelLoss()(logits, labels), sum(loss(*frame) for loss, *frame in parts) / 3)
