"""The pipeline steps that are particular to segmentation."""

from mmcv.transforms import BaseTransform
from mmseg.datasets.transforms import PackSegInputs

from mmpolyp.data.sets import labels_of
from mmpolyp.engine.transforms import Results
from mmpolyp.registry import TRANSFORMS


@TRANSFORMS.register_module()
class LoadLabels(BaseTransform):
    """Reads the frame's mask or scribble as 0, 1 and 255, at the size of the file."""

    def transform(self, results: Results) -> Results:
        labels = labels_of(results["frame"], results["label_kind"], results["encoding"], results["ori_shape"])
        return {**results, "gt_seg_map": labels, "seg_fields": ["gt_seg_map"]}


@TRANSFORMS.register_module()
class PackFrame(PackSegInputs):
    """`PackSegInputs`, also passing on what `PolypMetric` groups and labels its scores by."""

    def __init__(self) -> None:
        super().__init__()
        self.meta_keys: tuple[str, ...] = (*self.meta_keys, "frame_name", "patient", "label_kind")
