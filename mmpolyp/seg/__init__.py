"""MMSegmentation components. Importing this package registers them."""

import warnings

from mmpolyp.console import quiet_imports

with quiet_imports():
    from mmpolyp.seg.affinity_hook import AffinityPropagationHook
    from mmpolyp.seg.alignments import AffinityAlignment, ForwardPass, LocalGlobalAlignment, ScaleAlignment
    from mmpolyp.seg.augments import ColourExchange, FlipAndTurn, MultiScale, RotateAndZoom, ScopeJitter
    from mmpolyp.seg.datasets import PolypDataset, SunSegDataset
    from mmpolyp.seg.drawing_hook import DrawPredictionsHook
    from mmpolyp.seg.far_background import FarBackgroundAlignment, MarkFarBackground
    from mmpolyp.seg.head import PyramidHead, SANetHead
    from mmpolyp.seg.losses import BCEDiceLoss, MixedLabelLoss, PartialBCELoss
    from mmpolyp.seg.metric import PolypMetric
    from mmpolyp.seg.peers import DualDecoderAlignment, GatedCRFAlignment, MeanTeacherAlignment
    from mmpolyp.seg.preprocessor import PolypDataPreProcessor
    from mmpolyp.seg.sam import SamLabeller
    from mmpolyp.seg.scribble2label import PredictionEnsembleHook, PseudoLabelAlignment
    from mmpolyp.seg.segmentor import ConsistencySegmentor
    from mmpolyp.seg.synthesis import CopyPaste, PolypFreeViews
    from mmpolyp.seg.transforms import LoadLabels, PackFrame

# SANet aligns corners at sizes that mmseg advises against, on every new size.
warnings.filterwarnings("ignore", "When align_corners=True", module="mmseg")

__all__ = [
    "AffinityAlignment",
    "AffinityPropagationHook",
    "BCEDiceLoss",
    "ColourExchange",
    "ConsistencySegmentor",
    "CopyPaste",
    "DrawPredictionsHook",
    "DualDecoderAlignment",
    "FarBackgroundAlignment",
    "FlipAndTurn",
    "ForwardPass",
    "GatedCRFAlignment",
    "LoadLabels",
    "LocalGlobalAlignment",
    "MarkFarBackground",
    "MeanTeacherAlignment",
    "MixedLabelLoss",
    "MultiScale",
    "PackFrame",
    "PartialBCELoss",
    "PolypDataPreProcessor",
    "PolypDataset",
    "PolypFreeViews",
    "PolypMetric",
    "PredictionEnsembleHook",
    "PseudoLabelAlignment",
    "PyramidHead",
    "RotateAndZoom",
    "SANetHead",
    "SamLabeller",
    "ScaleAlignment",
    "ScopeJitter",
    "SunSegDataset",
]
