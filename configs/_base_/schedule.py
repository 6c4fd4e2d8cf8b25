# Counted in steps, so that a small set trains for as long as a large one.
train_cfg = dict(type="IterBasedTrainLoop", max_iters=10000, val_interval=1000)
optim_wrapper = dict(
    type="mmpolyp.Bf16OptimWrapper",
    optimizer=dict(type="AdamW", lr=1e-3, weight_decay=0.01, fused=True),
    paramwise_cfg=dict(custom_keys=dict(backbone=dict(lr_mult=0.1))),
)
param_scheduler = [dict(type="mmpolyp.WarmupCosineLR", warmup=0.03, by_epoch=False)]
