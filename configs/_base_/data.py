# A folder or a manifest, at 352 x 352. `--data` and `--val` replace `data_root`.
# With no validation frames of its own, a set gives up a tenth of its patients.
_load = dict(type="mmpolyp.LoadFrame")
_labels = dict(type="mmpolyp.LoadLabels")
_resize = dict(type="mmpolyp.ResizeFrame", size=352)
_pack = dict(type="mmpolyp.PackFrame")
_source = dict(type="mmpolyp.PolypDataset", data_root="data/polyps")
_scoring = [_load, _resize, _labels, _pack]  # labels stay at their own size

train_dataloader = dict(
    batch_size=16,
    num_workers=4,
    sampler=dict(type="InfiniteSampler", shuffle=True),
    dataset=dict(
        **_source,
        labels="scribble",
        split="train",
        holdout=0.1,
        pipeline=[dict(type="mmpolyp.Cached", transforms=[_load, _labels, _resize]), _pack],
    ),
)
val_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(**_source, split="val", holdout=0.1, pipeline=_scoring),
)
test_dataloader = dict(
    batch_size=1,
    sampler=dict(type="DefaultSampler", shuffle=False),
    dataset=dict(**_source, split="test", pipeline=_scoring),
)
test_pipeline = [_load, _resize, _pack]  # for mmseg's inference_model
del _load, _labels, _resize, _pack, _source, _scoring
