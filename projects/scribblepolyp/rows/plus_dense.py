# The upper bound of scribblepolyp_plus: all is the same, but the masks are the true ones.
_base_ = "../../../configs/scribblepolyp_plus.py"

guide = pseudo_labeller = None
train_dataloader = dict(dataset=dict(labels="mask"))
