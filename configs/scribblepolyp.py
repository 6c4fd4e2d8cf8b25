# ScribblePolyp for a folder or a manifest: Res2Net-50 at 352 x 352, sized for a GPU.
_base_ = "sanet_partial_bce.py"

model = dict(
    type="mmpolyp.ConsistencySegmentor",
    alignment_mode="one",  # one is drawn each step; "all" adds the three
    alignments=[
        dict(type="mmpolyp.ScaleAlignment", sizes=[256, 288, 320, 352, 384, 416, 448]),
        dict(type="mmpolyp.LocalGlobalAlignment", sizes=[192, 224, 256, 288]),
        dict(type="mmpolyp.AffinityAlignment", in_index=[1, 2, 3], max_grid=44),
    ],
)
