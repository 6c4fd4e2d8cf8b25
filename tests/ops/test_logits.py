import torch

from mmpolyp.ops.logits import correct_probabilities, polyp_logit


def test_two_classes_give_the_softmax_probability():
    logits = torch.randn(2, 2, 4, 4)
    torch.testing.assert_close(polyp_logit(logits).sigmoid(), logits.softmax(1)[:, 1:])


def test_correction_divides_logits_by_their_share():
    logits = torch.tensor([[0.5, -0.3], [-0.6, -0.9]])
    expected = torch.tensor([[2.0, -0.4], [-0.8, -1.2]]).sigmoid()
    torch.testing.assert_close(correct_probabilities(logits.sigmoid()), expected)


def test_correction_leaves_a_normal_frame_empty():
    assert correct_probabilities(torch.linspace(-12, -8, 16).view(4, 4).sigmoid()).max() < 1e-3
