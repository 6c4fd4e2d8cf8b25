"""MMPretrain components. Importing this package registers them."""

from mmpolyp.console import quiet_imports

with quiet_imports():
    import mmpretrain.datasets  # noqa: F401 (its registries would import it later, outside this block)

    from mmpolyp.cls.datasets import PairedDataset, PairSampler
    from mmpolyp.cls.discriminator import FeatureDiscriminator
    from mmpolyp.cls.distiller import DistillPass, ModalityDistiller
    from mmpolyp.cls.losses import (
        AdversarialAlignmentLoss,
        DenseFeatureLoss,
        KLTripletLoss,
        LogitDistillationLoss,
    )
    from mmpolyp.cls.optimizers import DistillerOptimConstructor
    from mmpolyp.cls.preprocessor import PairDataPreProcessor

__all__ = [
    "AdversarialAlignmentLoss",
    "DenseFeatureLoss",
    "DistillPass",
    "DistillerOptimConstructor",
    "FeatureDiscriminator",
    "KLTripletLoss",
    "LogitDistillationLoss",
    "ModalityDistiller",
    "PairDataPreProcessor",
    "PairSampler",
    "PairedDataset",
]
