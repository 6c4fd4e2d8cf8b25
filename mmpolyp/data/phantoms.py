"""Simulated colonoscopy frames with masks and scribbles, for the demo and the tests. They are not anatomy."""

from pathlib import Path

import cv2
import numpy as np

from mmpolyp.data.encodings import SUNSEG
from mmpolyp.data.images import write_image


def write_phantoms(
    folder: Path, count: int, seed: int, size: int = 192, labels: tuple[str, ...] = ("masks", "scribbles")
) -> None:
    """A plain folder of `count` frames with the chosen `labels`."""
    for index in range(count):
        rng = np.random.default_rng([seed, index])
        image, mask = draw_phantom(rng, size)
        write_image(folder / "images" / f"phantom_{index:03}.png", image)
        drawn = {"masks": mask * np.uint8(255), "scribbles": _draw_scribble(rng, mask)}
        for kind in labels:
            write_image(folder / kind / f"phantom_{index:03}.png", drawn[kind])


def draw_phantom(rng: np.random.Generator, size: int) -> tuple[np.ndarray, np.ndarray]:
    """RGB mucosa with folds, a dark lumen and one raised, pitted polyp, and that polyp's 0/1 mask."""
    y, x = np.mgrid[:size, :size] / size

    def noise(cells: int) -> np.ndarray:
        return cv2.resize(rng.normal(size=(cells, cells)), (size, size), interpolation=cv2.INTER_CUBIC)

    lumen = np.hypot(x - rng.uniform(0.1, 0.9), y - rng.uniform(0.1, 0.9))
    folds = 0.07 * np.sin(rng.uniform(25, 45) * lumen + 1.5 * noise(4))
    light = 0.95 - 0.75 * np.exp(-((lumen / rng.uniform(0.12, 0.25)) ** 2)) + folds + 0.04 * noise(6)
    mucosa = np.array([205, 120, 100]) + rng.normal(0, 8, 3)
    image = light[..., None] * mucosa

    offset = (x - rng.uniform(0.28, 0.72)) + 1j * (y - rng.uniform(0.28, 0.72))
    angle = np.angle(offset) + rng.uniform(0, 2 * np.pi)
    outline = rng.uniform(0.12, 0.24) * (1 + rng.uniform(0, 0.2) * np.cos(2 * angle) + 0.05 * np.sin(3 * angle))
    radius = np.abs(offset) / outline
    image *= 1 - 0.3 * np.exp(-(((radius - 1) / 0.12) ** 2))[..., None]
    dome = 0.8 + 0.25 * np.sqrt(np.clip(1 - radius**2, 0, 1)) + 0.05 * noise(size // 4)
    polyp = dome[..., None] * (mucosa + rng.normal([12, -14, -4], 6))
    cover = np.clip((1 - radius) / 0.08 + 0.5, 0, 1)[..., None]
    image = cover * polyp + (1 - cover) * image

    image += 200 * np.clip(noise(size // 6) - 2.4, 0, 1)[..., None] + rng.normal(0, 2, image.shape)
    image *= (np.hypot(x - 0.5, y - 0.5) < 0.62)[..., None]
    return image.clip(0, 255).astype(np.uint8), (radius < 1).astype(np.uint8)


def _draw_scribble(rng: np.random.Generator, mask: np.ndarray) -> np.ndarray:
    """One arc in the polyp and one in the background, each cut to its class."""
    size = len(mask)
    centre = np.argwhere(mask).mean(axis=0)[::-1].astype(int).tolist()
    polyp_radius = np.sqrt(mask.sum() / np.pi)
    scribble = np.zeros_like(mask)
    for role, inside, reach, degrees in (("polyp", 1, (0.5, 0.8), 200), ("background", 0, (1.25, 2.2), 150)):
        stroke = np.zeros_like(mask)
        radius = round(polyp_radius * rng.uniform(*reach))
        cv2.ellipse(stroke, centre, (radius, radius), rng.uniform(0, 360), 0, degrees, 1, max(size // 96, 1))
        scribble[(stroke == 1) & (mask == inside)] = SUNSEG[role]
    return scribble
