# A CNN with one logit and an auxiliary head: stock DeepLabV3+, under the consistency segmentor.
_base_ = ["../../configs/_base_/data.py", "../../configs/_base_/schedule.py", "../../configs/_base_/runtime.py"]

model = dict(
    type="mmpolyp.ConsistencySegmentor",
    data_preprocessor=dict(type="mmpolyp.PolypDataPreProcessor", batch_augments=[dict(type="mmpolyp.FlipAndTurn")]),
    backbone=dict(
        type="ResNetV1c",
        depth=18,
        dilations=(1, 1, 1, 2),
        strides=(1, 2, 2, 1),
        init_cfg=dict(type="Pretrained", checkpoint="open-mmlab://resnet18_v1c"),
    ),
    decode_head=dict(
        type="DepthwiseSeparableASPPHead",
        in_channels=512,
        in_index=3,
        channels=128,
        dilations=(1, 6, 12, 18),
        c1_in_channels=64,
        c1_channels=12,
        norm_cfg=dict(type="BN"),
        num_classes=2,
        out_channels=1,
        threshold=0.5,
        loss_decode=dict(type="mmpolyp.PartialBCELoss"),
    ),
    auxiliary_head=dict(
        type="FCNHead",
        in_channels=256,
        in_index=2,
        channels=64,
        num_convs=1,
        concat_input=False,
        norm_cfg=dict(type="BN"),
        num_classes=2,
        out_channels=1,
        threshold=0.5,
        loss_decode=dict(type="mmpolyp.PartialBCELoss", loss_weight=0.4),
    ),
)
