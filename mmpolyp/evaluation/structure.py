"""The further measures that polyp papers print, of one frame that has a polyp.

The S-measure (Fan et al., 2017), the mean E-measure (Fan et al., 2018) and the weighted F-measure (Margolin et al.,
2014) are of the min-max scaled map, as those papers' tables have them. Most of the work is done on histograms.
"""

import itertools

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from mmpolyp.evaluation.counts import LEVELS, FrameCounts
from mmpolyp.evaluation.protocols import counts_by_threshold, scaled_probabilities

_BLUR_RADIUS, _BLUR_SIGMA, _HALVING_DISTANCE = 3, 5, 5
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def structure_measures(levels: np.ndarray, mask: np.ndarray, counts: FrameCounts) -> dict[str, float]:
    truth = mask.astype(np.uint8)
    holds_indices = not (counts.polyp[2:].any() or counts.background[2:].any())
    return {
        "s_measure": _s_measure(levels, truth, counts),
        "e_measure": _mean_e_measure(counts),
        "weighted_f": _weighted_f(levels, truth, counts),
        "hd95": _hd95((levels > (0 if holds_indices else 127)).astype(np.uint8), truth),
    }


def _s_measure(levels: np.ndarray, truth: np.ndarray, counts: FrameCounts) -> float:
    values = scaled_probabilities(counts)
    if not counts.background.any():
        return float(counts.polyp @ values / truth.size)
    objects = _object_score(counts.polyp, values) + _object_score(counts.background, 1 - values)
    moments = cv2.moments(truth)
    row, column = (round(moments[key] / moments["m00"]) + 1 for key in ("m01", "m10"))
    quadrants = itertools.product((slice(row), slice(row, None)), (slice(column), slice(column, None)))
    regions = sum(_region_score(levels[part], truth[part], values) for part in quadrants if truth[part].size)
    return max(0.0, float(objects + regions) / 2 / truth.size)


def _object_score(histogram: np.ndarray, values: np.ndarray) -> float:
    """Times the object's pixels."""
    pixels = histogram.sum()
    mean = histogram @ values / pixels
    deviation = np.sqrt(histogram @ (values - mean) ** 2 / max(pixels - 1, 1))
    return pixels * 2 * mean / (mean**2 + 1 + deviation)


def _region_score(levels: np.ndarray, truth: np.ndarray, values: np.ndarray) -> float:
    """A quadrant's structural similarity, times its pixels."""
    joint = cv2.calcHist([truth, levels], [0, 1], None, [2, LEVELS], [0, 2, 0, LEVELS]).astype(float) / truth.size
    shares, share_polyp = joint.sum(axis=0), joint[1].sum()
    mean = shares @ values
    is_flat = np.count_nonzero(shares) == 1
    if not joint[0].any() or not joint[1].any():
        return truth.size * float(is_flat)
    covariance = 0 if is_flat else joint[1] @ (values - mean)
    variances = shares @ (values - mean) ** 2 + share_polyp * (1 - share_polyp)
    return truth.size * 4 * mean * share_polyp * covariance / ((mean**2 + share_polyp**2) * variances)


def _mean_e_measure(counts: FrameCounts) -> float:
    hits, false_alarms = counts_by_threshold(counts)
    polyp, background = counts.polyp.sum(), counts.background.sum()
    pixels = polyp + background
    if not background:
        return float(hits.mean() / max(pixels - 1, 1))
    # Each cell of the confusion matrix has one alignment between its centred prediction and its centred truth.
    cells = np.stack([hits, false_alarms, polyp - hits, background - false_alarms])
    predicted = np.array([[1], [1], [0], [0]]) - (hits + false_alarms) / pixels
    true = np.array([[1], [0], [1], [0]]) - polyp / pixels
    alignment = 2 * predicted * true / (predicted**2 + true**2)
    return float((cells * (alignment + 1) ** 2 / 4).sum(axis=0).mean() / (pixels - 1))


def _around(marked: np.ndarray, margin: int) -> tuple[slice, slice]:
    x, y, width, height = cv2.boundingRect(marked)
    return slice(max(y - margin, 0), y + height + margin), slice(max(x - margin, 0), x + width + margin)


def _weighted_f(levels: np.ndarray, truth: np.ndarray, counts: FrameCounts) -> float:
    values = scaled_probabilities(counts)
    # A miss is softened by the errors around it, where background takes that of its nearest polyp pixel.
    window = _around(truth, _BLUR_RADIUS)
    inside = truth[window] > 0
    errors = 1 - values[levels[window]]
    nearest = distance_transform_edt(~inside, return_distances=False, return_indices=True)
    side = 2 * _BLUR_RADIUS + 1
    blurred = cv2.GaussianBlur(errors[tuple(nearest)], (side, side), _BLUR_SIGMA, borderType=cv2.BORDER_CONSTANT)
    hits = counts.polyp.sum() - np.minimum(errors, blurred)[inside].sum()

    # A false alarm weighs 1 at the polyp's edge, and 2 far from it.
    marked = (levels > int(values.searchsorted(0))).view(np.uint8) | truth
    window = _around(marked, 0)
    alarmed = marked[window] > truth[window]
    distances = cv2.distanceTransform(1 - truth[window], cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[alarmed]
    false_alarms = 2 * counts.background @ values - values[levels[window][alarmed]] @ np.exp2(
        -distances / _HALVING_DISTANCE
    )
    return float(2 * hits / (hits + false_alarms + counts.polyp.sum()))


def _hd95(predicted: np.ndarray, truth: np.ndarray) -> float:
    """The larger of the two outlines' 95th percentiles of distance to the other. A missed polyp costs the diagonal."""
    if not predicted.any():
        return float(np.hypot(*truth.shape))
    window = _around(predicted | truth, 0)
    first, second = (
        area[window] - cv2.erode(area[window], _CROSS, borderType=cv2.BORDER_CONSTANT, borderValue=(0,))
        for area in (predicted, truth)
    )
    return max(
        float(np.percentile(cv2.distanceTransform(1 - other, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[own > 0], 95))
        for own, other in ((first, second), (second, first))
    )
