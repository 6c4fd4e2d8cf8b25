# The network, data and schedule of every row. run.py sets the variable to scribblepolyp_sunseg for SUN-SEG.
_base_ = "../../../configs/{{$MMPOLYP_BUDGET:scribblepolyp_cpu}}.py"
