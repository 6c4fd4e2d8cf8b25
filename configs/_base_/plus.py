# What the recommended recipes share: ten blocks of DINOv2-S, tuned gently, on frames without their borders.
_base_ = "../sanet_partial_bce_cpu.py"

optim_wrapper = dict(optimizer=dict(lr=3e-3), paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=1 / 150))))

_base_.train_dataloader.dataset.pipeline[0].transforms[0].crop_to_view = True
_base_.val_dataloader.dataset.pipeline[0].crop_to_view = True
_base_.test_dataloader.dataset.pipeline[0].crop_to_view = True
