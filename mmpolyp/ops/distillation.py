"""Distances between a student and a teacher, one value a sample."""

import torch.nn.functional as F
from torch import Tensor


def kl_divergence(logits: Tensor, target_logits: Tensor, from_target: bool = True) -> Tensor:
    """KL(target || prediction) of logits (batch, classes), or the reverse."""
    predicted, target = logits.float().log_softmax(dim=1), target_logits.float().log_softmax(dim=1)
    first, second = (target, predicted) if from_target else (predicted, target)
    return (first.exp() * (first - second)).sum(dim=1)


def matched_cosine_distance(student_map: Tensor, teacher_map: Tensor, temperature: float) -> Tensor:
    """1 - cosine between each cell and the cells of the other map that resemble it, both ways round.

    The two frames of a lesion are not registered, so cells are matched softly by content and not by place.
    """
    student, teacher = (F.normalize(maps.float().flatten(2), dim=1) for maps in (student_map, teacher_map))
    cosines = (student.mT @ teacher).float()
    sides = [((cosines.detach() / temperature).softmax(dim) * cosines).sum(dim).mean(dim=1) for dim in (1, 2)]
    return 1 - (sides[0] + sides[1]) / 2


def weighted_mean(values: Tensor, weight: Tensor | None) -> Tensor:
    """0 where every weight is."""
    return values.mean() if weight is None else (values * weight).sum() / weight.sum().clamp(min=1e-6)
