_base_ = "_budget.py"

_base_.model.alignments[2].in_index = [0, 1, 2, 3]
if "out_indices" in _base_.model.backbone:  # the transformer gives three levels, and a CNN four
    model = dict(
        backbone=dict(out_indices=[1, *_base_.model.backbone.out_indices]), decode_head=dict(in_index=[1, 2, 3])
    )
