# A two-class softmax head: stock PSPNet in a stock EncoderDecoder. The loss and one hook are ours.
_base_ = ["../../configs/_base_/data.py", "../../configs/_base_/schedule.py", "../../configs/_base_/runtime.py"]

model = dict(
    type="EncoderDecoder",
    data_preprocessor=dict(
        type="SegDataPreProcessor",
        mean=[123.675, 116.28, 103.53],
        std=[58.395, 57.12, 57.375],
        bgr_to_rgb=True,
        size_divisor=32,
    ),
    backbone=dict(
        type="ResNetV1c",
        depth=18,
        dilations=(1, 1, 2, 4),
        strides=(1, 2, 1, 1),
        init_cfg=dict(type="Pretrained", checkpoint="open-mmlab://resnet18_v1c"),
    ),
    decode_head=dict(
        type="PSPHead",
        in_channels=512,
        in_index=3,
        channels=128,
        norm_cfg=dict(type="BN"),
        num_classes=2,
        loss_decode=dict(type="mmpolyp.PartialBCELoss"),
    ),
    test_cfg=dict(mode="whole"),
)
custom_hooks = [dict(type="mmpolyp.AffinityPropagationHook")]
