import pytest
import torch
import torch.nn.functional as F

from mmpolyp.ops.affinity import affinity_loss


def naive_affinity_loss(logit, features, grid, align_corners):
    def resized(maps):
        return F.interpolate(maps, grid, mode="bilinear", align_corners=align_corners).flatten(2).mT

    probabilities = propagated = resized(logit).sigmoid()
    for feature in features:
        embeddings = resized(feature)
        propagated = (embeddings @ embeddings.mT / feature.shape[1] ** 0.5).softmax(-1) @ propagated
    return (probabilities - propagated).square().mean()


@pytest.mark.parametrize("align_corners", [True, False])
@pytest.mark.parametrize(("max_grid", "grid"), [(44, (12, 10)), (8, (8, 8))])
def test_value_and_gradients_equal_the_naive_form(align_corners, max_grid, grid):
    torch.manual_seed(0)
    shapes = [(2, 1, 12, 10), (2, 4, 24, 20), (2, 8, 12, 10), (2, 16, 6, 5), (2, 32, 3, 3)]
    logit, *features = inputs = [torch.randn(shape, requires_grad=True) for shape in shapes]
    ours = affinity_loss(logit, features, max_grid, align_corners)
    naive = naive_affinity_loss(logit, features, grid, align_corners)
    torch.testing.assert_close(ours, naive)
    torch.testing.assert_close(torch.autograd.grad(ours, inputs), torch.autograd.grad(naive, inputs))
