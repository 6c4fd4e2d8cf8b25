import cv2
import numpy as np
import pytest
from scipy.ndimage import binary_erosion
from scipy.spatial.distance import cdist

from mmpolyp.evaluation.counts import count_frame
from mmpolyp.evaluation.maps import score_maps
from mmpolyp.evaluation.structure import structure_measures


def random_case(seed):
    """Soft, binary, faint and empty maps, of blobs that may touch the border."""
    rng = np.random.default_rng(seed)
    size = rng.integers(60, 260, 2).tolist()
    field, error = (cv2.resize(rng.normal(size=(5, 5)), size, interpolation=cv2.INTER_CUBIC) for _ in range(2))
    soft = 255 / (1 + np.exp(-6 * (field + 0.4 * error - 0.8)))
    levels = [soft, 255 * (soft > 127), 40 + 0.6 * soft, 0 * soft][seed % 4]
    return levels.astype(np.uint8), field > min(0.8, np.percentile(field, 95))


def measures(levels, mask):
    return structure_measures(levels, mask, count_frame("a", None, levels, mask.astype(np.uint8)))


@pytest.mark.parametrize("seed", range(16))
def test_equal_to_pysodmetrics(seed):
    reference = pytest.importorskip("py_sod_metrics")
    levels, mask = random_case(seed)
    theirs = {}
    for metric in (reference.Smeasure(), reference.Emeasure(), reference.WeightedFmeasure()):
        metric.step(levels, mask * 255)
        theirs.update(metric.get_results())
    ours = measures(levels, mask)
    expected = [theirs["sm"], theirs["em"]["curve"].mean(), theirs["wfm"]]
    assert [ours["s_measure"], ours["e_measure"], ours["weighted_f"]] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("seed", range(8))
def test_hd95_equals_a_search_over_all_pairs(seed):
    levels, mask = random_case(seed)
    distances = cdist(*(np.argwhere(area & ~binary_erosion(area)) for area in (levels > 127, mask)))
    directed = (
        [np.percentile(distances.min(axis), 95) for axis in (0, 1)] if distances.size else [np.hypot(*mask.shape)]
    )
    assert measures(levels, mask)["hd95"] == pytest.approx(max(directed), abs=1e-3)


def test_pranets_published_maps(real_data):
    scores = score_maps(real_data / "pranet-clinicdb-predictions", real_data / "polyps/test-clinicdb", structure=True)
    assert [scores["s_measure"], scores["weighted_f"]] == pytest.approx([0.936, 0.896], abs=1e-3)
