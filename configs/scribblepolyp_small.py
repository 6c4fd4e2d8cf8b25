# The bundled model: a small network on the labels of scribblepolyp_plus, which also learns to be quiet with no polyp.
_base_ = "scribblepolyp_plus.py"

pseudo_labeller = dict(size=512)

model = dict(
    data_preprocessor=dict(
        batch_augments=[
            dict(type="mmpolyp.ColourExchange", prob=0.3),
            dict(type="mmpolyp.FlipAndTurn"),
            dict(type="mmpolyp.PolypFreeViews"),
            dict(type="mmpolyp.RotateAndZoom", zoom=1.5, outside_is_background=True),
            dict(type="mmpolyp.CopyPaste"),
            dict(type="mmpolyp.ScopeJitter"),
        ]
    ),
    backbone=dict(
        _delete_=True,
        type="mmpolyp.TimmBackbone",
        model_name="efficientnet_b0.ra_in1k",
        pretrained=True,
        frozen=["conv_stem", "bn1", "blocks.0", "blocks.1", "blocks.2.0", "*.conv_dw"],
    ),
    decode_head=dict(in_channels=[24, 40, 112, 320], in_index=[0, 1, 2, 3], cells=None, channels=48),
)

_base_.train_dataloader.dataset.pipeline[0].transforms[2].size = 256
_base_.val_dataloader.dataset.pipeline[1].size = 256
_base_.test_dataloader.dataset.pipeline[1].size = 256
_base_.test_pipeline[1].size = 256

train_dataloader = dict(batch_size=8)  # in each of two processes
train_cfg = dict(max_iters=3000, val_interval=1000)
optim_wrapper = dict(paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.4))))
