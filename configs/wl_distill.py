# White-light classification taught by NBI, for a pairs CSV: ResNet-50 at 224 x 224, sized for a GPU.
# One recipe stands for three runs, with one design and one schedule: the teacher, the baseline and the student.
_base_ = "_base_/distillation.py"

# In place of the paper's losses, as the cross-validation in projects/white_light supports.
model = dict(losses=[dict(type="mmpolyp.DenseFeatureLoss")])
