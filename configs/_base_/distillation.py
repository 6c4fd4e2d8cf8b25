# A teacher on one modality, and a baseline and a student on another, with the white-light paper's losses.
default_scope = "mmpretrain"
randomness = dict(seed=0)
env_cfg = dict(dist_cfg=dict(backend="nccl"))  # a machine with no GPU uses gloo

folds = 5
calibration_share = 0.1
# What the training crops show around a polyp, as a share of its side. None is whole frames. `predict` crops alike.
crop_margin = 0.1
# The first of these that is among the data's classes. A single name must be one.
positive_class = ["adenoma", "adenomas", "adenomatous", "neoplastic"]

model = dict(
    type="mmpolyp.ModalityDistiller",
    data_preprocessor=dict(
        type="mmpolyp.PairDataPreProcessor",
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        to_rgb=True,
        augment=dict(degrees=180, zoom=1.2, shift=0.05),
    ),
    backbone=dict(type="mmpolyp.TimmBackbone", model_name="resnet50.a1_in1k", out_indices=[-1], pretrained=True),
    neck=dict(type="GlobalAveragePooling"),
    head=dict(type="LinearClsHead", in_channels=2048, num_classes=2),  # the classes are counted in the data
    discriminator=dict(type="mmpolyp.FeatureDiscriminator"),
    losses=[dict(type="mmpolyp.AdversarialAlignmentLoss"), dict(type="mmpolyp.KLTripletLoss", margin=0.85)],
)

_load = [dict(type="mmpolyp.LoadFrame"), dict(type="mmpolyp.ResizeFrame", size=224)]
train_dataloader = dict(
    batch_size=32,
    num_workers=4,
    sampler=dict(type="mmpolyp.PairSampler"),
    collate_fn=dict(type="default_collate"),
    dataset=dict(
        type="mmpolyp.PairedDataset",
        data_root="data/pairs.csv",
        classes=None,  # a list refuses any other label
        pipeline=[dict(type="mmpolyp.Cached", transforms=_load), dict(type="PackInputs")],
    ),
)
test_pipeline = [*_load, dict(type="PackInputs")]
del _load

train_cfg = dict(by_epoch=True, max_epochs=40)
optim_wrapper = dict(
    type="mmpolyp.Bf16OptimWrapper",
    constructor="mmpolyp.DistillerOptimConstructor",
    optimizer=dict(type="AdamW", lr=5e-4, weight_decay=0.01, fused=True),
    discriminator=dict(lr=1e-4),
)
param_scheduler = [dict(type="mmpolyp.WarmupCosineLR", warmup=0.05, by_epoch=False)]

default_hooks = dict(
    runtime_info=dict(type="mmpolyp.DeferredLogHook"),
    reuse_memory=dict(type="mmpolyp.ReuseMemoryHook"),
    cuda_graphs=dict(type="mmpolyp.CudaGraphHook"),
    step_seed=dict(type="mmpolyp.StepSeedHook"),
    finite_loss=dict(type="mmpolyp.FiniteLossHook"),
    progress=dict(type="mmpolyp.ProgressHook"),
    logger=dict(type="LoggerHook", interval=50),
    checkpoint=dict(type="CheckpointHook", interval=5, max_keep_ckpts=2),
)
