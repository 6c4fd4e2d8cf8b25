# The partial-BCE baseline on SUN-SEG, with the ScribblePolyp paper's split and schedule.
_base_ = ["_base_/sanet.py", "_base_/data.py", "_base_/runtime.py"]

train_dataloader = dict(
    sampler=dict(type="DefaultSampler"),
    dataset=dict(type="mmpolyp.SunSegDataset", data_root="data/SUN-SEG", holdout=0),
)
val_dataloader = dict(dataset=dict(type="mmpolyp.SunSegDataset", data_root="data/SUN-SEG", holdout=0))
test_dataloader = dict(dataset=dict(type="mmpolyp.SunSegDataset", data_root="data/SUN-SEG"))

# The paper gives SGD, its momentum, the first learning rate and the epochs. The weight decay is SANet's;
# the batch of 16 and the cosine decay are our choices.
train_cfg = dict(type="EpochBasedTrainLoop", max_epochs=64, val_interval=4)
optim_wrapper = dict(
    type="mmpolyp.Bf16OptimWrapper",
    optimizer=dict(type="SGD", lr=1e-3, momentum=0.9, weight_decay=5e-4, fused=True),
)
param_scheduler = [dict(type="mmpolyp.WarmupCosineLR", warmup=0, by_epoch=False)]

default_hooks = dict(logger=dict(log_metric_by_epoch=True), checkpoint=dict(by_epoch=True, interval=1))
log_processor = dict(by_epoch=True)
