# The bundled model's second stage, for `--init`: a short run in which up to half of the frames show no polyp.
_base_ = "../../configs/scribblepolyp_small.py"

_base_.model.data_preprocessor.batch_augments[2].crops = 0.5

guide = pseudo_labeller = None
train_dataloader = dict(dataset=dict(labels="mask", pseudo_labels="first/pseudo_labels"))
train_cfg = dict(max_iters=500, val_interval=500)
optim_wrapper = dict(optimizer=dict(lr=1e-3))
