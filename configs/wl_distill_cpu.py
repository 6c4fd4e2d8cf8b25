# wl_distill for two cores: all five folds within 75 minutes.
_base_ = "wl_distill.py"

model = dict(
    backbone=dict(model_name="resnet18.a1_in1k"),
    head=dict(in_channels=512),
    discriminator=dict(grid=1),
)

_base_.train_dataloader.dataset.pipeline[0].transforms[1].size = 96
_base_.test_pipeline[1].size = 96

train_dataloader = dict(num_workers=0)
train_cfg = dict(max_epochs=8)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
