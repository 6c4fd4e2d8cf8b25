_base_ = "dmpls.py"

_base_.model.alignments[0].mixing_weight = 0
