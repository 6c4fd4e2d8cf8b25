# ScribblePolyp as in its paper: SANet on Res2Net-50 at 352 x 352, SUN-SEG split by case,
# SGD with momentum 0.9 from a learning rate of 1e-3 for 64 epochs, and one alignment a step at weight 1.
_base_ = "sanet_partial_bce_sunseg.py"

model = dict(
    type="mmpolyp.ConsistencySegmentor",
    alignment_mode="one",
    alignments=[  # at their default sizes, which are those of scribblepolyp.py
        dict(type="mmpolyp.ScaleAlignment", loss_weight=1.0),
        dict(type="mmpolyp.LocalGlobalAlignment", loss_weight=1.0),
        dict(type="mmpolyp.AffinityAlignment", loss_weight=1.0),
    ],
)
