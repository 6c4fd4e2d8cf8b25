# What `mmpolyp demo` trains: ScribblePolyp on a tiny network with no pretrained weights.
_base_ = "scribblepolyp_cpu.py"

model = dict(
    backbone=dict(
        _delete_=True, type="mmpolyp.TimmBackbone", model_name="resnet10t", pretrained=False, channels=[16, 32, 48, 64]
    ),
    decode_head=dict(in_channels=[32, 48, 64], in_index=[1, 2, 3], channels=32),
    alignments=[
        dict(type="mmpolyp.ScaleAlignment", sizes=[96, 160]),
        dict(type="mmpolyp.LocalGlobalAlignment", sizes=[96]),
        dict(type="mmpolyp.AffinityAlignment"),
    ],
)

_base_.train_dataloader.dataset.pipeline[0].transforms[2].size = 128
_base_.val_dataloader.dataset.pipeline[1].size = 128
_base_.test_dataloader.dataset.pipeline[1].size = 128
_base_.test_pipeline[1].size = 128

train_cfg = dict(max_iters=400, val_interval=200)
optim_wrapper = dict(optimizer=dict(lr=4e-3), paramwise_cfg=None)
