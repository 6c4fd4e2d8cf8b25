# ScribblePolyp within 20 minutes on two cores: ResNet-18 at 160 x 160.
_base_ = "sanet_partial_bce_cpu.py"

model = dict(
    type="mmpolyp.ConsistencySegmentor",
    alignment_mode="one",  # one is drawn each step; "all" adds the three
    alignments=[
        dict(type="mmpolyp.ScaleAlignment", sizes=[96, 128, 192]),
        dict(type="mmpolyp.LocalGlobalAlignment", sizes=[96, 128]),
        dict(type="mmpolyp.AffinityAlignment", in_index=[1, 2, 3], max_grid=44),
    ],
)
