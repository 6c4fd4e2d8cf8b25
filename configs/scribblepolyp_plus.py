# The recommended recipe. A short run on the strokes guides SAM 2.1, and the network learns from SAM's masks.
_base_ = "_base_/plus.py"

guide = "scribblepolyp_plus_cpu"
pseudo_labeller = dict(type="mmpolyp.SamLabeller")

model = dict(
    data_preprocessor=dict(
        batch_augments=[
            dict(type="mmpolyp.ColourExchange", prob=0.3),
            dict(type="mmpolyp.FlipAndTurn"),
            dict(type="mmpolyp.RotateAndZoom", outside_is_background=True),
            dict(type="mmpolyp.CopyPaste"),
            dict(type="mmpolyp.ScopeJitter"),
        ]
    ),
    decode_head=dict(type="mmpolyp.PyramidHead", cells=[4, 2, 1], loss_decode=dict(type="mmpolyp.BCEDiceLoss")),
)

_base_.train_dataloader.dataset.pipeline[0].transforms[2].size = 252
_base_.val_dataloader.dataset.pipeline[1].size = 252
_base_.test_dataloader.dataset.pipeline[1].size = 252
_base_.test_pipeline[1].size = 252

train_cfg = dict(max_iters=1000, val_interval=1000)
default_hooks = dict(checkpoint=dict(interval=250))
