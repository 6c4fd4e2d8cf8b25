# What the recommended recipes share: ten blocks of DINOv2-S under a finer decoder, on frames without their borders.
_base_ = "../sanet_partial_bce_cpu.py"

model = dict(decode_head=dict(type="mmpolyp.PyramidHead", cells=[4, 2, 1]))

_base_.train_dataloader.dataset.pipeline[0].transforms[0].crop_to_view = True
_base_.val_dataloader.dataset.pipeline[0].crop_to_view = True
_base_.test_dataloader.dataset.pipeline[0].crop_to_view = True
