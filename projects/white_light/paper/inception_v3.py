_base_ = "resnet50.py"

model = dict(backbone=dict(model_name="inception_v3.tv_in1k"))
