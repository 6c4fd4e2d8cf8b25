# scribblepolyp_plus on its guide's own masks.
_base_ = "../../../configs/scribblepolyp_plus.py"

pseudo_labeller = None
