_base_ = "../../../configs/wl_distill_cpcpaired.py"
