# The partial-BCE baseline, sized for two cores: ResNet-18 at 160 x 160.
_base_ = "sanet_partial_bce.py"

model = dict(
    data_preprocessor=dict(
        batch_augments=[
            dict(type="mmpolyp.ColourExchange", prob=0.5),
            dict(type="mmpolyp.FlipAndTurn"),
            dict(type="mmpolyp.RotateAndZoom"),
        ]
    ),
    backbone=dict(model_name="resnet18.a1_in1k"),
    decode_head=dict(in_channels=[128, 256, 512]),
)

_base_.train_dataloader.dataset.pipeline[0].transforms[2].size = 160
_base_.val_dataloader.dataset.pipeline[1].size = 160
_base_.test_dataloader.dataset.pipeline[1].size = 160
_base_.test_pipeline[1].size = 160

train_dataloader = dict(batch_size=8, num_workers=0)
train_cfg = dict(max_iters=2400, val_interval=600)
optim_wrapper = dict(optimizer=dict(lr=2e-3), paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.25))))
