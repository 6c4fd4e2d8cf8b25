# ScribblePolyp within 20 minutes on two cores: ten blocks of DINOv2-S at 168 x 168.
_base_ = "sanet_partial_bce_cpu.py"

model = dict(
    type="mmpolyp.ConsistencySegmentor",
    alignment_mode="one",  # one is drawn each step; "all" adds the three
    alignments=[
        dict(type="mmpolyp.ScaleAlignment", sizes=[112, 140]),
        dict(type="mmpolyp.LocalGlobalAlignment", sizes=[98, 126]),
        dict(type="mmpolyp.AffinityAlignment"),
    ],
)
