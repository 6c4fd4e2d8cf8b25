import unicodedata

import numpy as np
import pytest
from PIL import Image
from support import add_frame, noise, save, strokes

from mmpolyp.data.images import read_image
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.sets import checked_set, labels_of
from mmpolyp.errors import UserError


def test_any_name_works_and_clutter_is_passed_over(tmp_path):
    add_frame(tmp_path, "数据/Müller 01/息肉", suffix=".PNG")
    save(tmp_path / "scribbles" / unicodedata.normalize("NFD", "数据/Müller 01/息肉.png"), strokes())
    for clutter in ("Thumbs.db", ".DS_Store", "._a.jpg", ".ipynb_checkpoints/a.jpg", "__MACOSX/a.jpg"):
        (tmp_path / "images" / clutter).parent.mkdir(exist_ok=True)
        (tmp_path / "images" / clutter).write_bytes(b"clutter")
    data = checked_set(list_frames(tmp_path), "scribble")
    assert [frame.name for frame in data.frames] == ["数据/Müller 01/息肉"]
    assert not data.notices


def test_every_problem_is_named_at_once(tmp_path):
    for name in ("sound", "sound2", "sound3", "cut", "twin"):
        add_frame(tmp_path, name, strokes())
    (tmp_path / "images/cut.png").write_bytes((tmp_path / "images/cut.png").read_bytes()[:500])
    add_frame(tmp_path, "twin", suffix=".jpg")
    add_frame(tmp_path, "small", strokes(height=20))
    add_frame(tmp_path, "bare")
    add_frame(tmp_path, "smoothed", strokes(background=90))
    with pytest.raises(UserError) as error:
        checked_set(list_frames(tmp_path), "scribble")
    for expected in ("5 problems", "cut.png: cannot", "twin.jpg", "is 32x20", "bare.png: has no", "holds 90"):
        assert expected in str(error.value)
    assert "sound" not in str(error.value).replace(str(tmp_path), "")


def test_scribble_set_opens_no_mask(tmp_path):
    for index in range(10):
        add_frame(tmp_path, f"f{index}", strokes(), np.zeros((24, 32), np.uint8))
        (tmp_path / f"masks/f{index}.png").write_bytes(b"not an image")
    assert len(checked_set(list_frames(tmp_path), "scribble", "train", 0.2).frames) == 8
    assert checked_set(list_frames(tmp_path), "auto", "val", 0.2).kind == "scribble"


def test_stroke_stays_on_its_corner_of_a_rotated_jpeg(tmp_path):
    upright = np.zeros((24, 32, 3), np.uint8)
    upright[:8, :8] = 255
    exif = Image.Exif()
    exif[0x0112] = 6
    save(tmp_path / "images/a.jpg", np.rot90(upright).copy(), exif=exif)
    scribble = np.zeros((24, 32), np.uint8)
    scribble[3, 1:6], scribble[20, 20:30] = 255, 127
    save(tmp_path / "scribbles/a.png", scribble)
    data = checked_set(list_frames(tmp_path))
    rgb = read_image(data.frames[0].image)
    labels = labels_of(data.frames[0], data.kind, data.encoding, rgb.shape[:2])
    assert rgb[labels == 1].min() > 200
    assert rgb[labels == 0].max() < 50


def test_polyp_free_frame_is_background_and_a_bare_one_is_reported(tmp_path):
    add_frame(tmp_path, "a", strokes())
    save(tmp_path / "images/b.png", noise())
    manifest = tmp_path / "frames.csv"
    manifest.write_text("image,scribble,label\nimages/a.png,scribbles/a.png,\nimages/b.png,,polyp-free\n")
    data = checked_set(list_frames(manifest))
    assert (labels_of(data.frames[1], data.kind, data.encoding, (24, 32)) == 0).all()
    manifest.write_text(manifest.read_text().replace("polyp-free", ""))
    with pytest.raises(UserError, match=r"b\.png: has no scribble"):
        checked_set(list_frames(manifest))


def test_subfolders_named_as_splits_are_parts_and_others_are_pointed_to(tmp_path):
    add_frame(tmp_path / "kvasir", "a", strokes())
    with pytest.raises(UserError, match=r"Did you mean .*kvasir"):
        list_frames(tmp_path)
    for part in ("train", "test-kvasir"):
        add_frame(tmp_path / part, "a", strokes())
    assert [frame.split for frame in list_frames(tmp_path).frames] == ["test-kvasir", "train"]


@pytest.mark.parametrize(("name", "count"), [("kvasir-seg", 6), ("cvc-clinicdb", 1)])
def test_published_layouts(real_data, name, count):
    data = checked_set(list_frames(real_data / "as-published" / name))
    assert (len(data.frames), data.kind, data.has_polyps) == (count, "mask", True)


def test_label_files_added_to_a_pool_pair_with_its_manifests_rows(tmp_path):
    add_frame(tmp_path, "a", strokes())
    add_frame(tmp_path, "unlisted", strokes())
    (tmp_path / "manifest.csv").write_text("image,video\nimages/a.png,v.mp4\n")
    data = checked_set(list_frames(tmp_path), "scribble")
    assert [(frame.scribble.name, frame.procedure) for frame in data.frames] == [("a.png", "v.mp4")]
    assert "unlisted.png" in data.notices[0]
