# A short run for `--init` and a few dozen scribbled frames. The model that it starts from guides SAM 2.1.
_base_ = "scribblepolyp_small.py"

guide = "polyp_small"
pseudo_labeller = dict(size=768)

train_dataloader = dict(batch_size=8)
train_cfg = dict(max_iters=200, val_interval=100)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
default_hooks = dict(checkpoint=dict(interval=100))
