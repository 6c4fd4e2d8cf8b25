"""An mmengine data set over labelled lesions, and the sampler that pairs their frames."""

import math
from collections.abc import Iterator, Sequence, Sized
from pathlib import Path
from typing import Any

import numpy as np
import torch
from mmengine.dataset import BaseDataset, DefaultSampler

from mmpolyp.data.lesion_sets import checked_lesions
from mmpolyp.data.lesions import MODALITIES, Modality, View, views_of
from mmpolyp.engine.work_dir import SPLIT_FORMAT_VERSION
from mmpolyp.errors import UserError
from mmpolyp.registry import DATA_SAMPLERS, DATASETS
from mmpolyp.storage import read_versioned_json

_READ_MODALITIES: dict[str, Sequence[Modality]] = {"student": ["student"], "teacher": ["teacher"], "both": MODALITIES}
_DRAWS = 2**20


@DATASETS.register_module()
class PairedDataset(BaseDataset):
    """Frames of the lesions in a pairs CSV or in CPC-Paired's layout. The pipeline runs on each frame by itself.

    Args:
        data_root: The CSV or the folder.
        modality: "student" or "teacher" gives those frames. "both" gives each student frame with `teacher_inputs`,
            a teacher frame of its lesion, and `paired`, which is False if the lesion has none.
        classes: The labels that may occur. By default they are those that do, sorted.
        split_file: A run's `split.json`, to keep only the lesions of its part `split`.
    """

    def __init__(
        self,
        data_root: str | Path,
        modality: str = "both",
        classes: Sequence[str] | None = None,
        split_file: str | None = None,
        split: str = "train",
        **kwargs: Any,
    ) -> None:
        if modality not in _READ_MODALITIES:
            raise UserError(f"modality must be one of {', '.join(_READ_MODALITIES)}, not {modality!r}.")
        self.modalities = _READ_MODALITIES[modality]
        self.classes = classes
        self.split_file = split_file
        self.split = split
        super().__init__(data_root=str(data_root), **kwargs)

    def load_data_list(self) -> list[dict[str, Any]]:
        data = checked_lesions(Path(self.data_root), self.classes, self.modalities)
        self._metainfo["classes"] = tuple(data.classes)
        lesions = data.lesions
        if self.split_file:
            names = set(read_versioned_json(Path(self.split_file), SPLIT_FORMAT_VERSION)[self.split])
            lesions = [lesion for lesion in lesions if lesion.name in names]
        return [
            {
                **_source(view),
                "gt_label": data.classes.index(lesion.label),
                "lesion": lesion.name,
                "teacher_views": lesion.views["teacher"],
            }
            for lesion, view in views_of(lesions, self.modalities[0])
        ]

    def prepare_data(self, index: int) -> dict[str, Any]:
        """Each whole multiple of the set's length in `index` moves on to the lesion's next teacher frame."""
        draw, index = divmod(index, len(self))
        info = self.get_data_info(index)
        partners = info.pop("teacher_views")
        sample = self.pipeline(dict(info))
        if len(self.modalities) == 1:
            return sample
        if not partners:
            return {**sample, "teacher_inputs": torch.zeros_like(sample["inputs"]), "paired": False}
        partner = self.pipeline({**info, **_source(partners[draw % len(partners)])})
        return {**sample, "teacher_inputs": partner["inputs"], "paired": True}


def _source(view: View) -> dict[str, Any]:
    return {"img_path": str(view.image), "box": view.box}


@DATA_SAMPLERS.register_module()
class PairSampler(DefaultSampler):
    """Shuffles by epoch, and draws each sample's teacher frame, so that workers and resuming change nothing.

    Args:
        batch_size: An epoch is filled up to whole batches, since a last batch of one frame upsets BatchNorm.
    """

    def __init__(self, dataset: Sized, batch_size: int = 1, **kwargs: Any) -> None:
        super().__init__(dataset, **kwargs)
        self.num_samples = math.ceil(len(dataset) / (self.world_size * batch_size)) * batch_size
        self.total_size = self.num_samples * self.world_size

    def __iter__(self) -> Iterator[int]:
        draws = np.random.default_rng([self.seed, self.epoch, self.rank]).integers(_DRAWS, size=len(self)).tolist()
        return (index + draw * len(self.dataset) for index, draw in zip(super().__iter__(), draws, strict=True))
