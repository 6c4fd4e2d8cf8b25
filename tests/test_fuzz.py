import pytest
from exports import write_video
from fuzz import TARGETS, attempt
from support import noise

from mmpolyp.data.video import VideoFacts
from mmpolyp.errors import UserError


@pytest.mark.parametrize("target", TARGETS)
def test_a_damaged_file_is_read_or_refused_and_never_crashes(target):
    assert attempt(target, None) == 0
    assert 1 in [attempt(target, seed) for seed in range(25)]


def test_a_video_of_an_unknown_codec(tmp_path):
    path = write_video(tmp_path / "a.mp4", [noise()] * 2)
    path.write_bytes(path.read_bytes().replace(b"avc1", b"zzzz"))
    with pytest.raises(UserError, match="codec is unknown"):
        VideoFacts.of(path)
