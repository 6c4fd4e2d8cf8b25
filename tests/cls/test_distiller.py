import copy

import pytest
import torch
from mmengine.optim import build_optim_wrapper
from mmengine.registry import init_default_scope
from mmpretrain.registry import MODELS
from mmpretrain.structures import DataSample
from support import PAPER_LOSSES, TINY_CLASSIFIER, same_weights, weights

from mmpolyp.cls.stages import stage_recipe
from mmpolyp.engine.recipes import load_recipe


@pytest.fixture
def recipe(distilled):
    init_default_scope("mmpretrain")
    return stage_recipe(load_recipe(PAPER_LOSSES, TINY_CLASSIFIER), "student", distilled, ["a", "b"])


def ready(recipe):
    torch.manual_seed(0)
    model = MODELS.build(recipe.model)
    model.init_weights()
    return model.train(), build_optim_wrapper(model, recipe.optim_wrapper)


def batch(paired=True):
    student, teacher = torch.randint(90, 150, (2, 4, 3, 1, 1), dtype=torch.uint8).expand(-1, -1, -1, 48, 48)
    samples = [DataSample().set_gt_label(index % 2) for index in range(4)]
    return {"inputs": student, "teacher_inputs": teacher, "paired": [paired] * 4, "data_samples": samples}


def changed_parts(before, after):
    return {key.split(".")[0] for key in before if not torch.equal(before[key], after[key])}


def test_each_step_changes_its_own_network_alone(recipe):
    model, optimisers = ready(recipe)
    changes, gradients = [], []

    def watch(optimizer):
        def before(*_):
            changes.append(copy.deepcopy(model.state_dict()))
            gradients.append({key.split(".")[0] for key, value in model.named_parameters() if value.grad is not None})

        optimizer.register_step_pre_hook(before)
        optimizer.register_step_post_hook(lambda *_: changes.append(changed_parts(changes.pop(), model.state_dict())))

    for wrapper in optimisers.values():
        watch(wrapper.optimizer)
    for _ in range(2):
        model.train_step(batch(), optimisers)
    assert changes == gradients == [{"discriminator"}, {"backbone", "head"}] * 2


def test_frozen_networks_keep_their_files_weights_and_statistics(recipe, distilled):
    model, optimisers = ready(recipe)
    model.train_step(batch(), optimisers)
    assert same_weights(model.teacher.state_dict(), weights(distilled / "teacher/model.safetensors"))
    assert same_weights(model.unaligned.state_dict(), weights(distilled / "baseline/model.safetensors"))


@pytest.mark.parametrize(
    "loss", ["AdversarialAlignmentLoss", "KLTripletLoss", "LogitDistillationLoss", "DenseFeatureLoss"]
)
def test_each_loss_reaches_the_student(recipe, loss):
    recipe.model.head.loss = {"type": "CrossEntropyLoss", "loss_weight": 0.0}
    recipe.model.losses = [{"type": f"mmpolyp.{loss}", **({"margin": 50} if "Triplet" in loss else {})}]
    recipe.optim_wrapper.optimizer.weight_decay = 0
    model, optimisers = ready(recipe)
    before = model.backbone.model.conv1[0].weight.clone()
    model.train_step(batch(), optimisers)
    assert not torch.equal(model.backbone.model.conv1[0].weight, before)
    assert ("discriminator" in optimisers) == ("Adversarial" in loss)


def test_lesions_with_no_teacher_frame_train_by_their_label_alone(recipe):
    model, optimisers = ready(recipe)
    logged = model.train_step(batch(paired=False), optimisers)
    assert logged["loss"] == logged["loss_label"] > 0
    assert logged["loss_discriminator"] == 0
