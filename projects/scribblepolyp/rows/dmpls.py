_base_ = "_budget.py"

model = dict(
    decode_head=dict(loss_decode=dict(loss_weight=0.5)),
    alignments=[dict(type="mmpolyp.DualDecoderAlignment", head=_base_.model.decode_head)],
)
