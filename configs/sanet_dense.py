# Upper bound: the network and schedule of scribblepolyp, trained on full masks with BCE + Dice.
_base_ = "sanet_partial_bce.py"

model = dict(decode_head=dict(loss_decode=dict(type="mmpolyp.BCEDiceLoss")))
train_dataloader = dict(dataset=dict(labels="mask"))
val_dataloader = dict(dataset=dict(labels="mask"))
