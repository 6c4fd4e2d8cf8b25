_base_ = "resnet50.py"

model = dict(backbone=dict(model_name="vgg16_bn.tv_in1k"), head=dict(in_channels=512))
