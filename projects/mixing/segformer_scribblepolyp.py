# A transformer: stock SegFormer-B0, with all three alignments at every step.
_base_ = ["../../configs/_base_/data.py", "../../configs/_base_/schedule.py", "../../configs/_base_/runtime.py"]

model = dict(
    type="mmpolyp.ConsistencySegmentor",
    alignment_mode="all",
    data_preprocessor=dict(type="mmpolyp.PolypDataPreProcessor", batch_augments=[dict(type="mmpolyp.FlipAndTurn")]),
    backbone=dict(
        type="MixVisionTransformer",
        embed_dims=32,
        num_layers=[2, 2, 2, 2],
        num_heads=[1, 2, 5, 8],
        drop_path_rate=0.1,
        init_cfg=dict(
            type="Pretrained",
            checkpoint="https://download.openmmlab.com/mmsegmentation/v0.5/pretrain/segformer/mit_b0_20220624-7e0fe6dd.pth",
        ),
    ),
    decode_head=dict(
        type="SegformerHead",
        in_channels=[32, 64, 160, 256],
        in_index=[0, 1, 2, 3],
        channels=256,
        norm_cfg=dict(type="BN"),
        num_classes=2,
        out_channels=1,
        threshold=0.5,
        loss_decode=dict(type="mmpolyp.PartialBCELoss"),
    ),
)
