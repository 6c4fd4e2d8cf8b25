import json

import numpy as np
import pytest
from support import save

from mmpolyp.errors import UserError
from mmpolyp.evaluation.maps import score_maps

MASK = np.pad(np.full((8, 8), 255, np.uint8), 4)


@pytest.mark.parametrize(
    ("protocol", "published"),
    [
        ("pranet", {"dice": 0.8990, "iou": 0.8492, "mae": 0.0093}),
        ("image", {"dice": 0.9053, "iou": 0.8576}),
        ("pooled", {"dice": 0.9459}),
    ],
)
def test_pranets_published_maps(cli, real_data, protocol, published):
    maps, masks = real_data / "pranet-clinicdb-predictions", real_data / "polyps/test-clinicdb/masks"
    scores = json.loads(cli("score", maps, masks, "--protocol", protocol, "--json").out)
    assert {key: round(scores[key], 4) for key in published} == published
    assert scores["images"] == 62


@pytest.mark.parametrize("prediction", [MASK, MASK // 255, MASK[::2, ::2].copy()])
def test_class_indices_and_other_sizes_are_read_as_meant(tmp_path, prediction):
    save(tmp_path / "true/a.png", MASK)
    save(tmp_path / "predicted/a.bmp", prediction)
    assert score_maps(tmp_path / "predicted", tmp_path / "true")["dice"] == pytest.approx(1, abs=0.02)


def test_missing_prediction_is_an_error_and_not_a_better_score(tmp_path):
    for path in ("true/a.png", "true/b.png", "predicted/a.png"):
        save(tmp_path / path, MASK)
    with pytest.raises(UserError, match=r"b\.png: has no prediction"):
        score_maps(tmp_path / "predicted", tmp_path / "true")
