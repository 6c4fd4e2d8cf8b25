import numpy as np
import pytest

from mmpolyp.data.lesions import Box
from mmpolyp.deploy.tracks import Tracker

LEFT, RIGHT = Box(0, 0, 20, 20), Box(60, 0, 20, 20)


def numbers(frames, rate=25, scenes=None):
    tracker = Tracker(rate)
    linked = [tracker.link(index, boxes, scenes and scenes[index]) for index, boxes in enumerate(frames)]
    return [[track.number for track in tracks] for tracks in linked]


def test_flicker_gets_no_number_and_a_short_gap_is_bridged():
    frames = [[LEFT]] * 6 + [[RIGHT]] * 2 + [[]] * 10 + [[LEFT]] + [[]] * 13 + [[LEFT]] * 5
    assert sum(numbers(frames), []) == [1] * 6 + [None] * 2 + [1] + [2] * 5  # noqa: RUF017


def test_slow_video_confirms_at_once_and_a_cut_ends_tracks():
    one, other = np.eye(2)
    assert numbers([[LEFT]] * 4, rate=1, scenes=[one, one, other, other]) == [[1], [1], [2], [2]]


@pytest.mark.parametrize("seed", range(20))
def test_moving_polyps_keep_their_numbers_in_any_order(seed):
    rng = np.random.default_rng(seed)
    tracker, owners = Tracker(25), {}
    for index, drift in enumerate(rng.integers(-3, 4, (60, 2)).cumsum(axis=0).tolist()):
        shown = [polyp for polyp in rng.permutation(3) if index < 5 or index % 2 or rng.random() < 0.7]
        boxes = [Box(100 * polyp + drift[0], drift[1], 30, 30) for polyp in shown]
        for polyp, track in zip(shown, tracker.link(index, boxes), strict=True):
            assert owners.setdefault(polyp, track) is track
    assert sorted(track.number for track in owners.values()) == [1, 2, 3]
