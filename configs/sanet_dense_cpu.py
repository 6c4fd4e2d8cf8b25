# Upper bound: the network and schedule of scribblepolyp_cpu, trained on full masks with BCE + Dice.
_base_ = "sanet_partial_bce_cpu.py"

model = dict(decode_head=dict(loss_decode=dict(type="mmpolyp.BCEDiceLoss")))
train_dataloader = dict(dataset=dict(labels="mask"))
val_dataloader = dict(dataset=dict(labels="mask"))
