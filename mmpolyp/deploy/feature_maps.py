"""The white-light paper's Fig. 3: unaligned, aligned and teacher feature maps of the same lesions."""

import itertools
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from mmpolyp.data.lesions import MODALITIES, Lesion
from mmpolyp.deploy.classifier import Classifier
from mmpolyp.deploy.interfaces import crop_of
from mmpolyp.evaluation.figures import draw_feature_maps
from mmpolyp.storage import write_whole

_COLUMNS = 6


def draw_alignment(
    path: Path, lesions: Sequence[Lesion], teacher: Classifier, baseline: Classifier, student: Classifier
) -> None:
    """The first paired lesions of each class in turn: they are not chosen for how they look."""
    paired = [lesion for lesion in lesions if all(lesion.views.values())]
    by_class = [[lesion for lesion in paired if lesion.label == label] for label in student.classes]
    shown = [lesion for turn in itertools.zip_longest(*by_class) for lesion in turn if lesion][:_COLUMNS]
    if not shown:
        return
    weak, rich = (
        [crop_of(lesion.views[modality][0].image, lesion.views[modality][0].box) for lesion in shown]
        for modality in MODALITIES
    )
    rows = {
        "Student's frame": weak,
        "Unaligned": _strength(baseline, weak),
        "Aligned": _strength(student, weak),
        "Teacher": _strength(teacher, rich),
        "Teacher's frame": rich,
    }
    write_whole(path, draw_feature_maps([lesion.label for lesion in shown], rows))


def _strength(classifier: Classifier, crops: Sequence[np.ndarray]) -> list[np.ndarray]:
    """The length of each cell's feature vector."""
    return list(classifier.feature_maps(crops).float().norm(dim=1).cpu().numpy())
