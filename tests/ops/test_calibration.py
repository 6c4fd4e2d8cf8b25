import pytest
import torch

from mmpolyp.ops.calibration import fit_temperature


def test_overconfidence_is_measured():
    torch.manual_seed(0)
    logits = torch.randn(5000, 3)
    labels = torch.multinomial(logits.softmax(1), 1)[:, 0]
    assert fit_temperature(3 * logits, labels) == pytest.approx(3, rel=0.06)


def test_eight_right_answers_give_nine_chances_in_ten():
    logits = 5 * torch.eye(2).repeat(4, 1)
    assert (logits / fit_temperature(logits, logits.argmax(1))).softmax(1).max() == pytest.approx(0.9, abs=0.01)
