# The recommended recipe within 20 minutes on two cores. It needs no SAM: what is far from the strokes is background.
_base_ = "_base_/plus.py"

model = dict(type="mmpolyp.ConsistencySegmentor", alignments=[dict(type="mmpolyp.FarBackgroundAlignment")])

_base_.train_dataloader.dataset.pipeline[0].transforms.append(dict(type="mmpolyp.MarkFarBackground"))
_base_.train_dataloader.dataset.pipeline[0].transforms[2].size = 196
_base_.val_dataloader.dataset.pipeline[1].size = 196
_base_.test_dataloader.dataset.pipeline[1].size = 196
_base_.test_pipeline[1].size = 196

train_cfg = dict(max_iters=750, val_interval=375)
