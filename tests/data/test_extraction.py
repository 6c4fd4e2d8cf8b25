import cv2
import numpy as np
import pytest
from exports import files_in, write_video

from mmpolyp.data.images import read_image
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.phantoms import draw_phantom


def screen(scene, second, blurred=False):
    """A view of 200 x 200 beside a blue panel with a name and a clock. More text reaches into the view's corner."""
    view = draw_phantom(np.random.default_rng(scene), 200)[0]
    pixels = np.zeros((216, 384, 3), np.uint8)
    pixels[:, :160] = (20, 40, 140)
    pixels[8:208, 170:370] = cv2.GaussianBlur(view, (0, 0), 5) if blurred else view
    cv2.putText(pixels, f"NAME 00:{second:02}", (8, 60), 0, 0.6, (255, 255, 255), 2)
    return cv2.putText(pixels, "ID 12345", (110, 14), 0, 0.45, (0, 255, 255), 1)


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    """A scene a second, sharp in its fourth frame alone. Second 5 repeats second 0, and second 6 is never sharp."""
    scenes = [0, 1, 2, 3, 4, 0, 6, 7]
    frames = [
        screen(scene, second, step != 3 or scene == 6) for second, scene in enumerate(scenes) for step in range(5)
    ]
    times = [200 * index for index in range(len(frames))]
    return write_video(tmp_path_factory.mktemp("video") / "case 1.mp4", frames, times, {"title": "A PATIENT"})


def test_sharp_new_frames_are_cropped_to_the_view(cli, video, tmp_path):
    cli("frames", video, "--out", tmp_path / "pool", "--count", 8)
    frames = list_frames(tmp_path / "pool").frames
    assert [int(frame.cells["frame"]) for frame in frames] == [3, 8, 13, 18, 23, 38]
    assert [float(frame.cells["time"]) for frame in frames] == pytest.approx([0.6, 1.6, 2.6, 3.6, 4.6, 7.6])
    assert {frame.procedure for frame in frames} == {"case 1.mp4"}
    for frame in frames:
        rgb = read_image(frame.image).astype(int)
        assert all(190 <= side <= 200 for side in rgb.shape[:2])
        assert (rgb[..., 2] - rgb[..., 0]).max() < 40
    assert not any(
        b"PATIENT" in content or str(video.parent).encode() in content for content in files_in(tmp_path).values()
    )
    assert (tmp_path / "pool/sheets/case 1.jpg").is_file()


def test_videos_of_one_name_stay_apart_and_a_pool_grows(cli, video, tmp_path):
    for folder in ("p1", "p2"):
        (tmp_path / "in" / folder).mkdir(parents=True)
        (tmp_path / "in" / folder / "video.mp4").write_bytes(video.read_bytes())
    cli("frames", tmp_path / "in", "--out", tmp_path / "pool", "--count", 1, "--crop", "170,8,101,77")
    cli("frames", video, "--out", tmp_path / "pool", "--count", 1)
    frames = list_frames(tmp_path / "pool").frames
    assert [frame.procedure for frame in frames] == ["p1_video.mp4", "p2_video.mp4", "case 1.mp4"]
    assert read_image(frames[0].image).shape == (77, 101, 3)
    assert "has frames of a video named" in cli("frames", video, "--out", tmp_path / "pool", fails=True).err


def test_unreadable_videos_are_named_and_nothing_is_written(cli, video, tmp_path):
    (tmp_path / "cut.mp4").write_bytes(video.read_bytes()[:3000])
    (tmp_path / "list.mp4").write_text(f"ffconcat version 1.0\nfile '{video}'\n")
    sources = [video, tmp_path / "cut.mp4", tmp_path / "list.mp4", tmp_path / "gone.mp4"]
    assert "3 problems" in cli("frames", *sources, "--out", tmp_path / "pool", fails=True).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["cut.mp4", "list.mp4"]
