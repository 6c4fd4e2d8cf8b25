"""Masks that a model makes from a set's frames and strokes. Each says so, and is made once."""

import copy
import hashlib
import io
import json
from collections.abc import Callable, Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from mmengine.config import Config
from mmengine.dist import barrier, get_dist_info
from mmengine.registry import MODELS
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from mmpolyp.console import notify, progress
from mmpolyp.data.frames import Frame
from mmpolyp.data.images import read_image
from mmpolyp.data.labels import POLYP, UNLABELLED
from mmpolyp.data.prompts import stretch_to_usual
from mmpolyp.data.sets import LabelledSet, labels_of
from mmpolyp.deploy.loading import StoredModel
from mmpolyp.deploy.segmenter import Segmenter
from mmpolyp.engine.recipes import dataset_config
from mmpolyp.engine.runners import recipe_errors
from mmpolyp.errors import UserError
from mmpolyp.storage import write_whole

Labeller = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""From a frame's RGB and its labels of 0, 1 and 255 to a bool mask."""
Guide = Callable[[np.ndarray], np.ndarray]
"""From a frame's RGB alone to a bool mask."""

_MEASURED_FRAMES = 64


def write_pseudo_labels(labeller: Labeller, identity: bytes, data: LabelledSet, folder: Path) -> None:
    """Strokes win where they disagree with the model. A file is kept if its frame, strokes and `identity` are equal."""
    rank, processes = get_dist_info()
    frames, maker = data.frames[rank::processes], hashlib.sha256(identity).digest()
    for frame in progress("Pseudo-labelling", len(frames), frames):
        (rgb, strokes), path = _read(frame, data), folder / f"{frame.name}.png"
        digest = hashlib.sha256(maker + rgb.tobytes() + strokes.tobytes()).hexdigest()
        if not path.is_file() or _digest_of(path) != digest:
            mask = strokes == POLYP
            if (unlabelled := strokes == UNLABELLED).any():
                mask |= unlabelled & labeller(rgb, strokes)
            _save(path, mask, digest)
    barrier()


def _read(frame: Frame, data: LabelledSet) -> tuple[np.ndarray, np.ndarray]:
    rgb = read_image(frame.image)
    return rgb, labels_of(frame, data.kind, data.encoding, rgb.shape[:2])


def _digest_of(path: Path) -> str:
    with Image.open(path) as image:
        return image.info.get("mmpolyp_inputs", "")


def _save(path: Path, mask: np.ndarray, digest: str) -> None:
    notes, stream = PngInfo(), io.BytesIO()
    notes.add_text("Description", "Model-labelled, not drawn by a person")
    notes.add_text("mmpolyp_inputs", digest)
    Image.fromarray(mask * np.uint8(255)).save(stream, "PNG", pnginfo=notes)
    write_whole(path, stream.getvalue())


def on_pseudo_labels(cfg: Config, folder: Path) -> Config:
    recipe = Config(copy.deepcopy(cfg.to_dict()))
    recipe.pseudo_labeller = recipe.guide = None
    dataset_config(recipe, "train").update(labels="mask", pseudo_labels=str(folder))
    return recipe


def run_labeller(cfg: Config, data: LabelledSet, folder: Path, guide: Path | None = None) -> Config:
    """Label with the recipe's `pseudo_labeller`, a `guide` model or both. Gives the recipe that trains on the masks."""
    settings = cfg.to_dict().get("pseudo_labeller")
    with recipe_errors():
        labeller = settings and MODELS.build(settings)
    identity = json.dumps(settings, sort_keys=True).encode()
    if guide:
        mask_of, order = load_guide(guide), np.random.default_rng(0).permutation(len(data.frames))
        if (stretch := suit_to_strokes(labeller, mask_of, (_read(data.frames[number], data) for number in order))) > 1:
            notify(f"The polyp strokes are short, so the labeller takes them as {stretch:g} times as long.")
            identity += str(stretch).encode()
        labeller, identity = guided(labeller, mask_of), identity + guide.read_bytes()
    write_pseudo_labels(labeller, identity, data, folder)
    return on_pseudo_labels(cfg, folder)


def load_guide(path: Path) -> Guide:
    stored = StoredModel.read(path)
    if stored.config.get("task") != "segmentation":
        raise UserError(f"The guide {path} is no segmenter.")
    segmenter = Segmenter(stored)
    return lambda rgb: segmenter(rgb).mask


def suit_to_strokes(labeller: Any, guide: Guide, examples: Iterable[tuple[np.ndarray, np.ndarray]]) -> float:
    """If the labeller has a `stretch`, measure it on the first `examples`, of RGB and labels, with polyp strokes."""
    if not hasattr(labeller, "stretch"):
        return 1.0
    scribbled = ((rgb, labels) for rgb, labels in examples if POLYP in labels and UNLABELLED in labels)
    labeller.stretch = stretch_to_usual((labels, guide(rgb)) for rgb, labels in islice(scribbled, _MEASURED_FRAMES))
    return labeller.stretch


def guided(labeller: Callable[..., np.ndarray] | None, guide: Guide) -> Labeller:
    """The guide's mask is the labeller's third argument. With no labeller it is the label."""
    return lambda rgb, strokes: labeller(rgb, strokes, guide(rgb)) if labeller else guide(rgb)
