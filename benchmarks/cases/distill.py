"""The student's stage of the white-light paper: three ResNet-50 at 448, from random weights."""

import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from cases.common import BATCH_SIZE, DEVICE, FRAMES, ON_CPU, LapHook, frames
from interleaving import ROUNDS, Lap
from PIL import Image
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from torchvision import models, transforms

STEPS = 1 if ON_CPU else 20
CLASSES = ["adenomas", "hyperplastic_lesions"]


def _pairs(folder: Path) -> list[tuple[Path, Path, int]]:
    """Any frames serve for timing, so neighbours stand in for the two modalities."""
    paths = frames(folder)
    return [(paths[index], paths[index + 1], index // 2 % 2) for index in range(0, FRAMES, 2)]


def prepare(folder: Path, lap: Lap) -> dict[str, Any]:
    rows = [f"{light.stem},{CLASSES[label]},{light},{nbi}" for light, nbi, label in _pairs(folder)]
    (folder / "pairs.csv").write_text("\n".join(["lesion,label,student_image,teacher_image", *rows]))
    return {"work": f"three ResNet-50 at 448 and the discriminator, batch {BATCH_SIZE}, {STEPS} step(s) a round"}


class Pairs(Dataset):
    def __init__(self, pairs: Sequence[tuple[Path, Path, int]]) -> None:
        self.pairs = pairs
        flips = [transforms.RandomHorizontalFlip(), transforms.RandomVerticalFlip()]
        normalise = transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
        self.prepare = transforms.Compose(
            [transforms.Resize((448, 448)), transforms.RandomRotation(180), *flips, transforms.ToTensor(), normalise]
        )

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, index: int) -> tuple[Any, ...]:
        *paths, label = self.pairs[index]
        return (*(self.prepare(Image.open(path).convert("RGB")) for path in paths), label)


def _resnet() -> nn.Sequential:
    """The feature map, and the classifier."""
    *features, pool, linear = models.resnet50(num_classes=2).children()
    return nn.Sequential(nn.Sequential(*features), nn.Sequential(pool, nn.Flatten(), linear)).to(DEVICE)


def _kl(logits: Tensor, target: Tensor) -> Tensor:
    return F.kl_div(logits.log_softmax(1), target.softmax(1), reduction="none").sum(1)


def baseline(folder: Path, lap: Lap) -> None:
    student = _resnet()
    teacher, unaligned = (_resnet().eval().requires_grad_(False) for _ in range(2))
    convolutions = [nn.Conv2d(2048, 1024, 3, 2, 1), nn.ReLU(), nn.Conv2d(1024, 512, 3, 2, 1), nn.ReLU()]
    discriminator = nn.Sequential(*convolutions, nn.Flatten(), nn.Linear(8192, 512), nn.Linear(512, 2)).to(DEVICE)
    optimisers = [torch.optim.Adam(part.parameters(), 1e-4, weight_decay=1e-8) for part in (discriminator, student)]
    workers = 2 if ON_CPU else 4
    loader = DataLoader(Pairs(_pairs(folder) * 10), BATCH_SIZE, True, num_workers=workers, pin_memory=not ON_CPU)

    def update(optimiser: torch.optim.Optimizer, loss: Tensor) -> None:
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()

    for step, batch in enumerate(itertools.islice(loader, (1 + ROUNDS) * STEPS), start=1):
        light, nbi, labels = (each.to(DEVICE) for each in batch)
        aligned, positive, negative = student[0](light), teacher[0](nbi), unaligned[0](light)
        real, fake = torch.ones_like(labels), torch.zeros_like(labels)
        verdicts = discriminator(positive), discriminator(aligned.detach())
        update(optimisers[0], F.cross_entropy(verdicts[0], real) + F.cross_entropy(verdicts[1], fake))
        anchor = teacher[1](aligned)
        triplet = F.relu(_kl(anchor, teacher[1](positive)) - _kl(anchor, teacher[1](negative)) + 0.85).mean()
        alignment = F.cross_entropy(discriminator(aligned), real)
        update(optimisers[1], F.cross_entropy(student[1](aligned), labels) + alignment + triplet)
        if step % STEPS == 0:
            lap(STEPS * BATCH_SIZE)


def product(folder: Path, lap: Lap) -> None:
    from mmengine.registry import MODELS, init_default_scope

    from mmpolyp.cls.stages import plain_classifier, stage_recipe
    from mmpolyp.engine.model_file import FILE_NAME, save_model
    from mmpolyp.engine.recipes import load_recipe
    from mmpolyp.engine.runners import build_runner

    options = ["model.backbone.pretrained=False", f"train_dataloader.batch_size={BATCH_SIZE}"]
    cfg = stage_recipe(load_recipe("wl_distill_cpcpaired", options), "student", folder, CLASSES)
    cfg.train_dataloader.dataset.update(data_root=str(folder / "pairs.csv"), split_file=None)
    cfg.train_cfg, cfg.default_hooks.checkpoint = {"by_epoch": False, "max_iters": (1 + ROUNDS) * STEPS}, None
    init_default_scope("mmpretrain")
    for stage in ("teacher", "baseline"):
        save_model(folder / stage / FILE_NAME, MODELS.build(plain_classifier(cfg.model)).state_dict(), {})
    runner = build_runner(cfg, folder / "distill", verbose=False)
    runner.register_hook(LapHook(lap, STEPS))
    runner.train()
