_base_ = "_budget.py"

model = dict(alignment_mode="all")
