# scribblepolyp_plus_cpu on the backbone of MMSegmentation's SegFormer-B0 for ADE20K.
_base_ = "../../configs/scribblepolyp_plus_cpu.py"

_folder = "https://download.openmmlab.com/mmsegmentation/v0.5/segformer/segformer_mit-b0_512x512_160k_ade20k"
model = dict(
    backbone=dict(
        _delete_=True,
        type="MixVisionTransformer",
        embed_dims=32,
        num_layers=[2, 2, 2, 2],
        num_heads=[1, 2, 5, 8],
        init_cfg=dict(
            type="Pretrained",
            checkpoint=f"{_folder}/segformer_mit-b0_512x512_160k_ade20k_20210726_101530-8ffa8fda.pth",
            prefix="backbone",
        ),
    ),
    decode_head=dict(in_channels=[64, 160, 256], in_index=[1, 2, 3]),
)
del _folder
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.03))))
