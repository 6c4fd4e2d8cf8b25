"""A classifier of one modality, taught by a frozen classifier of another (Wang et al., 2021)."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from mmengine.optim import OptimWrapperDict
from mmpretrain.models import ImageClassifier
from mmpretrain.registry import MODELS as MMPRETRAIN_MODELS
from mmpretrain.structures import DataSample
from torch import Tensor, nn

from mmpolyp.cls.losses import STUDENT, TEACHER, domain_loss
from mmpolyp.engine.model_file import read_model
from mmpolyp.engine.weights import check_fit, without_weight_sources
from mmpolyp.engine.wrappers import save_without_wrappers, unwrapped
from mmpolyp.errors import UserError
from mmpolyp.registry import MODELS

_PAPER_LOSSES = ({"type": "mmpolyp.AdversarialAlignmentLoss"}, {"type": "mmpolyp.KLTripletLoss"})


def last_map(classifier: Any, images: Tensor) -> Tensor:
    features = classifier.backbone(images)
    return features if isinstance(features, Tensor) else features[-1]


def classify(classifier: Any, feature_map: Tensor) -> Tensor:
    features = (feature_map,)
    return classifier.head(classifier.neck(features) if classifier.with_neck else features)


@dataclass
class DistillPass:
    """One training step, as losses see it. What no loss asks for is not computed."""

    model: "ModalityDistiller"
    student_images: Tensor
    teacher_images: Tensor
    paired: Tensor
    """(batch,): 1 where the lesion has a frame of the teacher's modality, else 0."""

    @cached_property
    def student_map(self) -> Tensor:
        return last_map(self.model, self.student_images)

    @cached_property
    def student_logits(self) -> Tensor:
        return classify(self.model, self.student_map)

    @cached_property
    def teacher_map(self) -> Tensor:
        return last_map(self.model.teacher, self.teacher_images)

    @cached_property
    def teacher_logits(self) -> Tensor:
        return classify(self.model.teacher, self.teacher_map)

    @cached_property
    def unaligned_map(self) -> Tensor:
        return last_map(self.model.unaligned, self.student_images)

    @cached_property
    def student_by_teacher(self) -> Tensor:
        """The student's map through the teacher's classifier, which is frozen but passes gradients."""
        return classify(self.model.teacher, self.student_map)

    @cached_property
    def unaligned_by_teacher(self) -> Tensor:
        return classify(self.model.teacher, self.unaligned_map)

    @cached_property
    def student_domain_logits(self) -> Tensor:
        """The discriminator's verdict, with gradients for the student alone."""
        discriminator = unwrapped(self.model.discriminator)
        fixed = {name: parameter.detach() for name, parameter in discriminator.named_parameters()}
        return torch.func.functional_call(discriminator, fixed, self.student_map)


@MODELS.register_module()
class ModalityDistiller(ImageClassifier):
    """An `ImageClassifier` with two frozen networks of its own design beside it. Its weights load into the stock class.

    Args:
        teacher_weights: The model file of a classifier trained on the teacher's modality.
        baseline_weights: That of one trained on the student's modality alone: the paper's unaligned network.
        losses: Configs of the losses added to the head's own. The default is the paper's two.
        discriminator: Its config, with the head's `in_channels` by default. It is built only if a loss uses it.
    """

    def __init__(
        self,
        teacher_weights: str | None = None,
        baseline_weights: str | None = None,
        losses: Sequence[dict[str, Any]] = _PAPER_LOSSES,
        discriminator: dict[str, Any] | None = None,
        **classifier: Any,
    ) -> None:
        design = without_weight_sources({part: classifier.get(part) for part in ("backbone", "neck", "head")})
        super().__init__(**classifier)
        self.losses = nn.ModuleList(MMPRETRAIN_MODELS.build(dict(loss)) for loss in losses)
        self.frozen_weights = {"teacher": teacher_weights, "unaligned": baseline_weights}
        self.teacher, self.unaligned = (
            ImageClassifier(**copy.deepcopy(design)).requires_grad_(False).eval() for _ in range(2)
        )
        self.is_adversarial = any("student_domain_logits" in getattr(loss, "inputs", ()) for loss in self.losses)
        if self.is_adversarial:
            defaults = {"type": "mmpolyp.FeatureDiscriminator", "in_channels": design["head"].get("in_channels")}
            self.discriminator = MMPRETRAIN_MODELS.build({**defaults, **(discriminator or {})})
        save_without_wrappers(self)

    def init_weights(self) -> None:
        for part in (self.backbone, self.neck, self.head):
            if hasattr(unwrapped(part), "init_weights"):
                unwrapped(part).init_weights()
        for name, path in self.frozen_weights.items():
            if path is None:
                raise UserError("The distiller needs teacher_weights and baseline_weights. `mmpolyp train` makes both.")
            weights, _ = read_model(Path(path))
            check_fit(getattr(self, name), weights, path, f"the {name} network", exact=True)
            getattr(self, name).load_state_dict(weights)

    def train(self, mode: bool = True) -> "ModalityDistiller":
        super().train(mode)
        self.teacher.eval()  # else their BatchNorm statistics would go on training
        self.unaligned.eval()
        return self

    def predict(self, inputs: Tensor, data_samples: list[DataSample] | None = None, **kwargs: Any) -> list[DataSample]:
        return unwrapped(self.head).predict(self.extract_feat(inputs), data_samples, **kwargs)

    def train_step(self, data: dict[str, Any], optim_wrapper: OptimWrapperDict) -> dict[str, Tensor]:
        """One step of the discriminator on detached maps, then one of the student."""
        if not isinstance(optim_wrapper, OptimWrapperDict):
            raise UserError("The distiller needs optim_wrapper.constructor='mmpolyp.DistillerOptimConstructor'.")
        batch = self.data_preprocessor(data, True)
        step = DistillPass(self, batch["inputs"], batch["teacher_inputs"], batch["paired"])
        logged = {}
        if self.is_adversarial:
            with optim_wrapper["discriminator"].optim_context(self.discriminator):
                loss = self.discriminator_loss(step)
            optim_wrapper["discriminator"].update_params(loss)
            logged["loss_discriminator"] = loss.detach()
        with optim_wrapper["student"].optim_context(self):
            loss, parts = self.parse_losses(self.student_losses(step, batch["data_samples"]))
        optim_wrapper["student"].update_params(loss)
        return {**parts, **logged}

    def discriminator_loss(self, step: DistillPass) -> Tensor:
        real, fake = self.discriminator(torch.cat([step.teacher_map, step.student_map.detach()])).chunk(2)
        return domain_loss(real, TEACHER, step.paired) + domain_loss(fake, STUDENT, step.paired)

    def student_losses(self, step: DistillPass, data_samples: list[DataSample]) -> dict[str, Tensor]:
        losses = {"loss_label": unwrapped(self.head)._get_loss(step.student_logits, data_samples)["loss"]}
        for loss in self.losses:
            key = f"loss_{getattr(loss, 'loss_name', type(loss).__name__).removeprefix('loss_')}"
            tensors = [getattr(step, name) for name in getattr(loss, "inputs", ())]
            losses[key] = losses.get(key, 0) + loss(*tensors, weight=step.paired)
        return losses
