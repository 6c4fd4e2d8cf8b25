_base_ = "_budget.py"

model = dict(alignments=[_base_.model.alignments[2]])
