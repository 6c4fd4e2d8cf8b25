_base_ = "resnet50.py"

model = dict(losses=[dict(type="mmpolyp.KLTripletLoss")])
