_base_ = "_budget.py"

model = dict(alignments=[dict(type="mmpolyp.MeanTeacherAlignment")])
