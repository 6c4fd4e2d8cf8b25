_base_ = "_budget.py"

model = dict(alignments=[dict(type="mmpolyp.PseudoLabelAlignment")])
custom_hooks = [dict(type="mmpolyp.PredictionEnsembleHook")]
