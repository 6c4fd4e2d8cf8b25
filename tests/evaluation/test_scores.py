import numpy as np
import pytest

from mmpolyp.evaluation.counts import count_frame, to_levels
from mmpolyp.evaluation.protocols import MEASURES
from mmpolyp.evaluation.scores import compute_scores


def random_frames(seed, count=8):
    rng = np.random.default_rng(seed)
    masks = rng.random((count, 12, 14)) < rng.uniform(0.1, 0.6, (count, 1, 1))
    levels = (rng.normal(90 + 70 * masks, 35)).clip(10, 230).astype(np.uint8)
    return list(zip(levels, masks, strict=True))


def scores_of(frames, protocol="image", patients=None):
    counts = [
        count_frame(f"clip{index // 4}/{index}", patients and patients[index], levels, mask.astype(np.uint8))
        for index, (levels, mask) in enumerate(frames)
    ]
    return compute_scores(counts, protocol)


def overlap(predicted, mask):
    hits = (predicted & mask).sum()
    if not hits:
        return [0, 0, 0, 0]
    dice, iou = 2 * hits / (predicted.sum() + mask.sum()), hits / (predicted | mask).sum()
    return [dice, iou, hits / predicted.sum(), hits / mask.sum()]


def at_half(levels, mask):
    return [*overlap(levels / 255 > 0.5, mask), np.abs(levels / 255 - mask).mean()]


def curves(levels, mask):
    above, span = levels.astype(int) - levels.min(), int(np.ptp(levels))
    mae = np.abs(above / span - mask).mean()
    return np.array([[*overlap(above * 255 >= step * span, mask), mae] for step in range(256)])


def naive(frames, protocol):
    if protocol == "image":
        return np.mean([at_half(*frame) for frame in frames], axis=0)
    if protocol == "pooled":
        return at_half(*(np.stack(maps) for maps in zip(*frames, strict=True)))
    if protocol == "pranet":
        return np.mean([curves(*frame) for frame in frames], axis=(0, 1))
    clips = [np.mean([curves(*frame) for frame in frames[start + 1 : start + 3]], axis=0) for start in (0, 4)]
    mean = np.mean(clips, axis=0)
    return [*mean[:, :2].max(axis=0), *mean[mean[:, 0].argmax(), 2:]]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("protocol", ["image", "pranet", "pooled", "vps"])
def test_protocol_equals_its_naive_form(protocol, seed):
    scores = scores_of(random_frames(seed), protocol)
    assert [scores[measure] for measure in MEASURES] == pytest.approx(naive(random_frames(seed), protocol))


def test_polyp_free_frames_get_a_rate_and_stay_out_of_dice():
    frames, empty = random_frames(0), np.zeros((4, 4), bool)
    normal = [(np.full((4, 4), level, np.uint8), empty) for level in (0, 10, 127, 128)]
    scores = scores_of(frames + normal)
    assert scores["dice"] == scores_of(frames)["dice"]
    assert (scores["polyp_free_images"], scores["false_positive_rate"]) == (4, 0.25)
    assert scores_of(normal)["dice"] is None


def test_repeating_a_patients_frames_does_not_narrow_the_interval():
    frames, patients = random_frames(0), list("abcdefgh")
    once = scores_of(frames, patients=patients)["intervals"]["dice"]
    repeated = scores_of(frames * 9, patients=patients * 9)
    assert repeated["intervals_by"] == "patient"
    assert repeated["intervals"]["dice"] == pytest.approx(once)
    assert np.ptp(scores_of(frames * 9)["intervals"]["dice"]) < np.ptp(once) / 2


def test_interval_matches_the_standard_error():
    frames = random_frames(1, count=200)
    dice = [at_half(*frame)[0] for frame in frames]
    assert np.ptp(scores_of(frames)["intervals"]["dice"]) == pytest.approx(3.92 * np.std(dice) / 200**0.5, rel=0.1)


def test_levels_keep_the_side_of_one_half():
    assert to_levels(np.array([0, 0.5, 0.50001, 1], np.float32)).tolist() == [0, 127, 128, 255]
