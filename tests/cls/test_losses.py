import math

import pytest
import torch
import torch.nn.functional as F

from mmpolyp.cls import (
    AdversarialAlignmentLoss,
    DenseFeatureLoss,
    FeatureDiscriminator,
    KLTripletLoss,
    LogitDistillationLoss,
)


def logits(seed, classes=3):
    return 2 * torch.randn(16, classes, generator=torch.Generator().manual_seed(seed))


def kl(target, predicted):
    pairs = zip(target.softmax(0).tolist(), predicted.softmax(0).tolist(), strict=True)
    return sum(p * math.log(p / q) for p, q in pairs)


@pytest.mark.parametrize("from_target", [True, False])
def test_triplet_equals_the_papers_equation(from_target):
    distance = kl if from_target else lambda target, predicted: kl(predicted, target)
    terms = [max(distance(p, a) - distance(n, a) + 0.85, 0) for a, p, n in zip(*map(logits, range(3)), strict=True)]
    assert 0 < terms.count(0) < 16
    assert KLTripletLoss(from_target=from_target)(*map(logits, range(3))) == pytest.approx(sum(terms) / 16)


def test_batch_hinge_divides_by_the_classes():
    gaps = [kl(p, a) - kl(n, a) for a, p, n in zip(*map(logits, range(3)), strict=True)]
    assert KLTripletLoss(hinge="batch")(*map(logits, range(3))) == pytest.approx(max(sum(gaps) / 48 + 0.85, 0))


def test_alignment_is_cross_entropy_against_the_teachers_label():
    expected = F.cross_entropy(logits(0, 2), torch.ones(16, dtype=torch.long))
    torch.testing.assert_close(AdversarialAlignmentLoss()(logits(0, 2)), expected)


def test_logit_distillation_is_scaled_kl():
    expected = 9 * sum(kl(t / 3, s / 3) for s, t in zip(logits(0), logits(1), strict=True)) / 16
    assert LogitDistillationLoss(temperature=3)(logits(0), logits(1)) == pytest.approx(expected, rel=1e-5)


def test_dense_loss_equals_a_loop_over_cells_and_ignores_their_places():
    torch.manual_seed(0)
    student, teacher = torch.randn(1, 6, 3, 3), torch.randn(1, 6, 2, 4)

    def one_way(cells, others):
        cosines = [F.cosine_similarity(cell[None], others[0].flatten(1).T) for cell in cells[0].flatten(1).T]
        return sum(1 - (row / 0.1).softmax(0) @ row for row in cosines) / len(cosines)

    loss = DenseFeatureLoss(temperature=0.1)(student, teacher)
    torch.testing.assert_close(loss, (one_way(student, teacher) + one_way(teacher, student)) / 2)
    torch.testing.assert_close(DenseFeatureLoss()(student.rot90(1, (2, 3)), teacher), loss)


@pytest.mark.parametrize(
    ("loss", "count"), [(KLTripletLoss(), 3), (LogitDistillationLoss(), 2), (AdversarialAlignmentLoss(), 1)]
)
def test_unpaired_samples_do_not_count(loss, count):
    tensors = [logits(seed, 2) for seed in range(count)]
    weight = (torch.arange(16) < 5).float()
    torch.testing.assert_close(loss(*tensors, weight=weight), loss(*(tensor[:5] for tensor in tensors)))
    assert loss(*tensors, weight=0 * weight) == 0


def test_discriminator_has_the_papers_shapes():
    with torch.device("meta"):
        discriminator = FeatureDiscriminator()
        assert discriminator(torch.empty(2, 2048, 14, 14)).shape == (2, 2)
    shapes = [tuple(weight.shape[:2]) for weight in discriminator.parameters() if weight.ndim > 1]
    assert shapes == [(1024, 2048), (512, 1024), (512, 8192), (2, 512)]
