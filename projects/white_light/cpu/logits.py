_base_ = "../../../configs/wl_distill_cpu.py"

model = dict(losses=[dict(type="mmpolyp.LogitDistillationLoss")])
