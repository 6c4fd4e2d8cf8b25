import json
import weakref

import av
import numpy as np
import pytest
from exports import write_video

import mmpolyp
from mmpolyp.data.images import read_image
from mmpolyp.data.video import read_video
from mmpolyp.deploy.batch import predict_files
from mmpolyp.deploy.clips import Clip, SeenFrame
from mmpolyp.deploy.finder import PolypFinder
from mmpolyp.deploy.interfaces import BaseClassifier, BaseSegmenter
from mmpolyp.deploy.outputs import plan_jobs


class FindsWhite(BaseSegmenter):
    threshold, crops_to_view = 0.5, False

    def probability(self, rgb):
        return (rgb.min(axis=2) > 200).astype(np.float32)


class TakesTurns(BaseClassifier):
    def __init__(self):
        super().__init__({"classes": ["a", "<ü>"], "positive_class": None, "modality": "student"})
        self.calls = 0

    def probabilities(self, crops):
        self.calls += 1
        return np.array([[0.9, 0.1] if self.calls % 2 else [0.3, 0.7]])


def marked(index, height=90, width=160):
    """The square's left edge tells the frame's number."""
    rgb = np.zeros((height, width, 3), np.uint8)
    rgb[:] = (150, 70, 50)
    rgb[..., 2] = np.linspace(20, 80, width) + np.linspace(0, 40, height)[:, None]
    rgb[20:50, 2 * index : 2 * index + 30] = 255
    return rgb


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def analyse(video, out, **finder):
    outcome = predict_files(plan_jobs(video, out, False), out, PolypFinder(FindsWhite(), **finder), streams=2)
    return outcome, lines(out / "results.jsonl")


@pytest.mark.parametrize("rotation", [0, 90, 180, -90])
@pytest.mark.parametrize("size", [(90, 160), (91, 161)])
def test_result_n_belongs_to_frame_n_of_a_turned_variable_rate_video(tmp_path, rotation, size):
    times = np.cumsum([0, *np.random.default_rng(0).choice([20, 40, 150], 39)]).tolist()
    frames = [np.rot90(marked(index, *size), -rotation // 90) for index in range(40)]
    video = write_video(tmp_path / "a.mp4", frames, times, {"title": "A PATIENT"}, rotation)
    outcome, results = analyse(video, tmp_path / "out")
    assert [(line["frame"], line["polyps"][0]["box"]) for line in results] == [
        (n, [2 * n, 20, 30, 30]) for n in range(40)
    ]
    assert [line["seconds"] * 1000 for line in results] == pytest.approx(times)
    assert not outcome.problems and [(track["first_frame"], track["frames"]) for track in outcome.tracks] == [(0, 40)]
    assert read_image(tmp_path / "out" / outcome.tracks[0]["picture"]).shape[:2] == size

    overlay = list(read_video(tmp_path / "out/overlays/a.mp4"))
    assert [frame.seconds * 1000 for frame in overlay] == pytest.approx(times)
    drawn = overlay[20].rgb().astype(int)
    assert drawn.shape[:2] == tuple(side + side % 2 for side in size)
    assert drawn[35, 55].min() > 240 and np.abs(drawn[75, 120] - marked(20, *size)[75, 120]).max() < 9
    assert (drawn[..., 1] - drawn[..., 0]).max() > 100
    assert b"PATIENT" not in (tmp_path / "out/overlays/a.mp4").read_bytes()


def test_large_frames_give_boxes_at_their_own_size(tmp_path):
    video = write_video(tmp_path / "a.mp4", [marked(9).repeat(12, 0).repeat(12, 1)] * 3)
    (polyp,) = analyse(video, tmp_path / "out")[1][0]["polyps"]
    assert polyp["box"] == pytest.approx([216, 240, 360, 360], abs=4)
    assert np.ptp(polyp["outline"], axis=0) == pytest.approx([360, 360], abs=7)


@pytest.mark.parametrize(("least", "label"), [(0.55, "a"), (0.7, "uncertain")])
def test_a_tracks_class_is_pooled(tmp_path, least, label):
    video = write_video(tmp_path / "a.mp4", [marked(index) for index in range(4)], [0, 250, 500, 750])
    (track,) = analyse(video, tmp_path / "out", classifier=TakesTurns(), min_confidence=least)[0].tracks
    assert (track["label"], track["probabilities"]) == (label, pytest.approx({"a": 0.6, "<ü>": 0.4}))


@pytest.mark.parametrize("share", [0.7, 0.8, 0.9])
@pytest.mark.parametrize(("suffix", "options"), [(".mp4", {"movflags": "faststart"}), (".mkv", None)])
def test_a_truncated_video_keeps_its_results_up_to_the_break(tmp_path, suffix, options, share):
    video = write_video(tmp_path / f"a{suffix}", [marked(index) for index in range(60)], options=options)
    video.write_bytes(video.read_bytes()[: round(share * video.stat().st_size)])
    outcome, results = analyse(video, tmp_path / "out")
    assert f"cut short after {len(results)} frames" in outcome.problems[0] and len(results) > 4
    assert [line["polyps"][0]["box"][0] for line in results] == list(range(0, 2 * len(results), 2))
    assert len(list(read_video(tmp_path / "out/overlays/a.mp4"))) == len(results)


@pytest.mark.parametrize("suffix", [".mp4", ".mkv", ".avi", ".ts", ".mov"])
def test_a_whole_video_is_not_called_broken(tmp_path, suffix):
    outcome, results = analyse(write_video(tmp_path / f"a{suffix}", [marked(n) for n in range(30)]), tmp_path / "out")
    assert (outcome.problems, len(results)) == ([], 30)


def test_few_frames_are_held_however_long_the_video(tmp_path):
    video = write_video(tmp_path / "a.mp4", [marked(index % 60) for index in range(400)])
    seen, most = [], 0
    for item in Clip(video, PolypFinder(FindsWhite()), streams=2):
        seen += [weakref.ref(item.frame)] if isinstance(item, SeenFrame) else []
        most = max(most, sum(frame() is not None for frame in seen))
    assert len(seen) == 400 and most < 12


def test_the_command_and_python_take_a_folder_of_videos_and_images(cli, trained, distilled, phantoms, tmp_path):
    frame = read_image(phantoms.val / "images/phantom_000.png")
    write_video(tmp_path / "in/ü/a.mp4", [frame] * 5)
    (tmp_path / "in/a.png").write_bytes((phantoms.val / "images/phantom_000.png").read_bytes())
    (tmp_path / "in/b.mp4").write_text("no video")
    command = ["predict", tmp_path / "in", "--model", trained, "--classifier", distilled, "--out", tmp_path / "out"]
    done = cli(*command, fails=True)
    assert "b.mp4: cannot be read" in done.err and "ü/a.mp4, polyp 1: 0.0 to 0.4 s" in done.out
    assert "--overwrite" in cli(*command, fails=True).err
    tracks = lines(tmp_path / "out/tracks.jsonl")
    again = mmpolyp.predict(tmp_path / "in", tmp_path / "out", trained, distilled, overwrite=True)
    assert again.tracks == tracks == lines(tmp_path / "out/tracks.jsonl")
    assert len(lines(tmp_path / "out/results.jsonl")) == 6
    with av.open(tmp_path / "out/overlays/ü/a.mp4") as overlay:
        assert overlay.streams.video[0].frames == 5


@pytest.mark.parametrize(("probability", "track"), [(0.55, None), (0.7, 1)])
def test_a_region_that_barely_passes_the_threshold_is_not_tracked(tmp_path, monkeypatch, probability, track):
    monkeypatch.setattr(FindsWhite, "probability", lambda _, rgb: (rgb.min(axis=2) > 200) * probability)
    _, results = analyse(write_video(tmp_path / "a.mp4", [marked(index) for index in range(12)]), tmp_path / "out")
    assert [polyp["track"] for line in results for polyp in line["polyps"]] == [track] * 12
