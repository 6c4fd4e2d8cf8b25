import pytest
import torch
import torch.nn.functional as F
from mmseg.registry import MODELS

from mmpolyp.errors import UserError
from mmpolyp.seg import SANetHead


def test_head_equals_sanets_formula():
    head = SANetHead(in_channels=[4, 8, 16], in_index=[1, 2, 3], channels=6).eval()
    features = [torch.randn(2, 2**level, 64 >> level, 96 >> level) for level in range(1, 5)]
    f3, f4, f5 = (
        F.interpolate(part.bn(part.conv(level)).relu(), (16, 24), mode="bilinear", align_corners=True)
        for part, level in zip(head.reductions, features[1:], strict=True)
    )
    torch.testing.assert_close(head(features), head.conv_seg(torch.cat([f5, f4 * f5, f3 * f4 * f5], 1)))


def test_usual_head_arguments_work():
    arguments = {"in_channels": [4, 4, 4], "in_index": [0, 1, 2], "channels": 8, "dropout_ratio": 0.1}
    head = MODELS.build({"type": "mmpolyp.SANetHead", "num_classes": 2, "align_corners": False, **arguments})
    assert head([torch.randn(2, 4, side, side) for side in (8, 4, 2)]).shape == (2, 2, 8, 8)


def test_wrong_channels_are_named():
    with pytest.raises(UserError, match=r"gives \[5, 5, 5\]"):
        SANetHead([4, 4, 4])([torch.randn(1, 5, 4, 4)] * 3)


def test_head_sits_on_mmpretrains_res2net():
    backbone = MODELS.build({"type": "mmpretrain.Res2Net", "depth": 50, "out_indices": (1, 2, 3)})
    assert SANetHead([512, 1024, 2048])(backbone(torch.randn(2, 3, 64, 64))).shape == (2, 1, 8, 8)
