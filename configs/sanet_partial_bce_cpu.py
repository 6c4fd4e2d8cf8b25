# The partial-BCE baseline, sized for two cores: ten blocks of DINOv2-S at 168 x 168.
_base_ = "sanet_partial_bce.py"

model = dict(
    data_preprocessor=dict(
        batch_augments=[
            dict(type="mmpolyp.ColourExchange", prob=0.5),
            dict(type="mmpolyp.FlipAndTurn"),
            dict(type="mmpolyp.RotateAndZoom"),
        ]
    ),
    backbone=dict(
        model_name="vit_small_patch14_dinov2.lvd142m",
        out_indices=[3, 6, 9],
        dynamic_img_size=True,
        dynamic_img_pad=True,
    ),
    decode_head=dict(in_channels=[384, 384, 384], in_index=[0, 1, 2], align_corners=False),
)

_base_.train_dataloader.dataset.pipeline[0].transforms[2].size = 168
_base_.val_dataloader.dataset.pipeline[1].size = 168
_base_.test_dataloader.dataset.pipeline[1].size = 168
_base_.test_pipeline[1].size = 168

train_dataloader = dict(batch_size=8, num_workers=0)
train_cfg = dict(max_iters=500, val_interval=250)
optim_wrapper = dict(optimizer=dict(lr=6e-3), paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.007))))
default_hooks = dict(checkpoint=dict(interval=100))
