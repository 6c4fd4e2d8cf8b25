# The white-light paper's settings, on CPC-Paired: ResNet-50 at 448 x 448, any turn and both flips, Adam with
# decay 1e-8, batch 16, 500 epochs, and the three losses at equal weight.
# Departures from the paper and its code:
# - The learning rate is the code's 1e-4. The paper says 1e-3.
# - The triplet is hinged per sample, as the paper's equation reads. hinge="batch" gives the code's form.
# - The teacher's BatchNorm is frozen. In the code it goes on training.
# - The five folds are disjoint and keep lesions whole. The code draws five random splits by image.
# - The last epoch is scored. The code takes the best epoch on the scored fold.
# - A tenth of each fold's training lesions is held out for calibration.
# - Turned crops keep their scale and are padded by reflection. The ImageNet weights are timm's.
_base_ = "_base_/distillation.py"

positive_class = "adenomas"
model = dict(data_preprocessor=dict(augment=dict(degrees=180, zoom=1, shift=0)))

_base_.train_dataloader.dataset.pipeline[0].transforms[1].size = 448
_base_.test_pipeline[1].size = 448

train_dataloader = dict(
    batch_size=16, dataset=dict(data_root="data/CPC-Paired", classes=["adenomas", "hyperplastic_lesions"])
)
train_cfg = dict(max_epochs=500)
optim_wrapper = dict(optimizer=dict(type="Adam", lr=1e-4, weight_decay=1e-8))
param_scheduler = []
default_hooks = dict(checkpoint=dict(interval=25))
