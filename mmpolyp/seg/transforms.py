"""The pipeline steps that are particular to segmentation."""

import torch
from mmcv.transforms import BaseTransform
from mmengine.structures import PixelData
from mmseg.datasets.transforms import PackSegInputs

from mmpolyp.data.sets import labels_of
from mmpolyp.engine.transforms import Results
from mmpolyp.registry import TRANSFORMS
from mmpolyp.seg.preprocessor import PSEUDO_LABELS


@TRANSFORMS.register_module()
class LoadLabels(BaseTransform):
    """Reads the frame's mask or scribble as 0, 1 and 255, at the size of the file, cropped as the frame is."""

    def transform(self, results: Results) -> Results:
        labels = labels_of(results["frame"], results["label_kind"], results["encoding"], results["file_shape"])
        return {**results, "gt_seg_map": labels[results["view"]], "seg_fields": ["gt_seg_map"]}


@TRANSFORMS.register_module()
class PackFrame(PackSegInputs):
    """`PackSegInputs`, also passing on pseudo-labels, and what `PolypMetric` groups and labels its scores by."""

    def __init__(self) -> None:
        super().__init__()
        self.meta_keys: tuple[str, ...] = (*self.meta_keys, "frame_name", "patient", "label_kind")

    def transform(self, results: Results) -> Results:
        packed = super().transform(results)
        if PSEUDO_LABELS in results:
            labels = torch.from_numpy(results[PSEUDO_LABELS])[None].long()
            packed["data_samples"].set_field(PixelData(data=labels), PSEUDO_LABELS)
        return packed
