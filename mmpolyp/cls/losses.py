"""Losses by which a teacher's modality reaches the student.

Each takes plain tensors and an optional `weight` (batch,). `inputs` names the attributes of a `DistillPass` that
the distiller gives it.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from mmpolyp.errors import UserError
from mmpolyp.ops.distillation import kl_divergence, matched_cosine_distance, weighted_mean
from mmpolyp.registry import MODELS

STUDENT, TEACHER = 0, 1


def domain_loss(domain_logits: Tensor, domain: int, weight: Tensor | None = None) -> Tensor:
    """Cross-entropy of a discriminator's logits against one hard label."""
    return weighted_mean(-domain_logits.float().log_softmax(dim=1)[:, domain], weight)


@MODELS.register_module()
class AdversarialAlignmentLoss(nn.Module):
    """Low when the discriminator takes the student's feature maps for the teacher's."""

    loss_name = "loss_alignment"
    inputs = ("student_domain_logits",)

    def __init__(self, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.loss_weight = loss_weight

    def forward(self, domain_logits: Tensor, weight: Tensor | None = None) -> Tensor:
        return self.loss_weight * domain_loss(domain_logits, TEACHER, weight)


@MODELS.register_module()
class KLTripletLoss(nn.Module):
    """max(KL to the positive - KL to the negative + margin, 0), on logits of the teacher's classifier.

    Args:
        hinge: "sample" is the paper's equation. "batch" is its authors' code, which hinges the batch's mean
            and divides KL by the number of classes.
        from_target: True is KL(target || student), as in that code. False is the reverse.
    """

    loss_name = "loss_triplet"
    inputs = ("student_by_teacher", "teacher_logits", "unaligned_by_teacher")

    def __init__(
        self, margin: float = 0.85, hinge: str = "sample", from_target: bool = True, loss_weight: float = 1.0
    ) -> None:
        super().__init__()
        if hinge not in ("sample", "batch"):
            raise UserError(f"hinge must be 'sample' or 'batch', not {hinge!r}.")
        self.margin = margin
        self.hinge = hinge
        self.from_target = from_target
        self.loss_weight = loss_weight

    def forward(self, anchor: Tensor, positive: Tensor, negative: Tensor, weight: Tensor | None = None) -> Tensor:
        gap = kl_divergence(anchor, positive, self.from_target) - kl_divergence(anchor, negative, self.from_target)
        if self.hinge == "sample":
            return self.loss_weight * weighted_mean(F.relu(gap + self.margin), weight)
        return self.loss_weight * F.relu(weighted_mean(gap / anchor.shape[1] + self.margin, weight))


@MODELS.register_module()
class LogitDistillationLoss(nn.Module):
    """KL(teacher || student) of logits softened by `temperature`, times its square (Hinton et al., 2015)."""

    loss_name = "loss_logits"
    inputs = ("student_logits", "teacher_logits")

    def __init__(self, temperature: float = 4.0, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.temperature = temperature
        self.loss_weight = loss_weight

    def forward(self, student_logits: Tensor, teacher_logits: Tensor, weight: Tensor | None = None) -> Tensor:
        divergence = kl_divergence(student_logits / self.temperature, teacher_logits / self.temperature)
        return self.loss_weight * self.temperature**2 * weighted_mean(divergence, weight)


@MODELS.register_module()
class DenseFeatureLoss(nn.Module):
    """Cosine distance between the cells of two feature maps, matched by content. They need not be registered.

    Args:
        temperature: Of the softmax that matches cells. Near 0, each cell has one partner.
    """

    loss_name = "loss_dense"
    inputs = ("student_map", "teacher_map")

    def __init__(self, temperature: float = 0.1, loss_weight: float = 1.0) -> None:
        super().__init__()
        self.temperature = temperature
        self.loss_weight = loss_weight

    def forward(self, student_map: Tensor, teacher_map: Tensor, weight: Tensor | None = None) -> Tensor:
        with torch.autocast(student_map.device.type, enabled=False):
            distances = matched_cosine_distance(student_map, teacher_map, self.temperature)
        return self.loss_weight * weighted_mean(distances, weight)
