_base_ = "_budget.py"

pseudo_labeller = dict(type="mmpolyp.SamLabeller")
model = dict(alignments=[], decode_head=dict(loss_decode=dict(type="mmpolyp.BCEDiceLoss")))
