import base64
import json

import cv2
import numpy as np
import pytest
from exports import BACKGROUND_LINE, LINES, POLYP_LINE, SQUARE, labelme, labels_in, write_video, zipped
from PIL import Image
from support import noise, save, strokes

from mmpolyp.data.images import read_image

EXPECTED = strokes(255, 0, 1)
CVAT_LINES = """<polyline label="polyp" points="10.50,15.50;24.50,15.50"/>
<polyline label="background" points="2.50,4.50;11.50,4.50"><attribute name="a">b</attribute></polyline>"""
BRUSH = [0, 0, 1, 128, 57, 27, 254, 107, 0, 194, 255, 251, 236, 0]


def cvat(body, name="a.png"):
    return f'<annotations><image id="0" name="{name}" width="32" height="24">{body}</image></annotations>'


def task(image, **changes):
    value = {"format": "rle", "rle": BRUSH, "brushlabels": ["Polyp"]}
    result = {"type": "brushlabels", "original_width": 12, "original_height": 8, "value": value}
    return {"id": 1, "data": {"image": image}, "annotations": [{"result": [result]}], **changes}


@pytest.fixture
def imported(cli, tmp_path):
    def run(source, *options, fails=False):
        done = cli("import", source, "--out", tmp_path / "set", *options, fails=fails)
        assert not fails or not (tmp_path / "set").exists()
        return done.err if fails else labels_in(tmp_path / "set")

    return run


@pytest.mark.parametrize("form", ["beside", "backslashes", "embedded", "BOM", "UTF-16", "zip"])
def test_labelme_in_each_form(imported, tmp_path, form):
    image = save(tmp_path / "in/a.png", noise())
    changes = {"imagePath": "..\\frames\\a.png"} if form == "backslashes" else {}
    if form == "embedded":
        changes = {"imageData": base64.b64encode(image.read_bytes()).decode(), "imagePath": "C:\\gone\\a.png"}
    source = labelme(tmp_path / "in", "a", LINES, **changes)
    source.write_bytes(source.read_text().encode({"BOM": "utf-8-sig", "UTF-16": "utf-16"}.get(form, "utf-8")))
    if form == "zip":
        source = zipped(tmp_path / "a.zip", {"a.json": source.read_text(), "a.png": image.read_bytes()})
    if form == "backslashes":
        save(tmp_path / "frames/a.png", noise())
    if form in ("backslashes", "embedded", "zip"):
        image.unlink()
    assert np.array_equal(imported(source)["a"], EXPECTED)


def test_labelme_points_lie_on_the_exif_rotated_frame(imported, tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    save(tmp_path / "in/a.jpg", np.rot90(noise()).copy(), exif=exif)
    assert np.array_equal(imported(labelme(tmp_path / "in", "b", LINES, imagePath="a.jpg"))["a"], EXPECTED)


@pytest.mark.parametrize("seed", range(10))
def test_a_line_of_any_width_is_centred_on_its_points(imported, tmp_path, seed):
    rng = np.random.default_rng(seed)
    ends, width = rng.uniform(15, 85, (2, 2)), int(rng.choice([1, 3, 5, 9]))
    save(tmp_path / "in/a.png", noise(100, 100))
    source = labelme(tmp_path / "in", "a", [("polyp", "line", ends.tolist())], imageWidth=100, imageHeight=100)
    pixels = np.argwhere(imported(source, "--stroke-width", width)["a"] == 1)[:, ::-1] + 0.5
    assert np.abs(pixels.mean(axis=0) - ends.mean(axis=0)).max() < 1


def test_c_shaped_line_is_not_filled(imported, tmp_path):
    line = ("background", "linestrip", [[25, 3], [5, 3], [5, 20], [25, 20]])
    labels = imported(labelme(tmp_path / "in", "a", [line, ("polyp", "point", [[15, 12]])]))["a"]
    assert np.argwhere(labels[4:20, 6:] != 255).tolist() == [[8, 9]]


@pytest.mark.parametrize("order", [1, -1])
def test_crossing_strokes_are_unlabelled_and_reported(cli, tmp_path, order):
    shapes = [POLYP_LINE, ("background", "line", [[20, 2], [20, 22]])][::order]
    assert "crosses" in cli("import", labelme(tmp_path / "in", "a", shapes), "--out", tmp_path / "set").err
    assert labels_in(tmp_path / "set")["a"][14:17, 19:22].tolist() == [[255, 0, 255], [1, 255, 1], [255, 0, 255]]


def test_polygon_is_a_mask_unless_another_polyp_has_only_a_stroke(imported, tmp_path):
    labelme(tmp_path / "in", "mask", [SQUARE, POLYP_LINE, ("background", "line", [[8, 10], [26, 10]])])
    labelme(tmp_path / "in", "partial", [SQUARE, ("polyp", *BACKGROUND_LINE[1:])], seed=1)
    labels = imported(tmp_path / "in")
    assert np.array_equal(labels["mask"], cv2.rectangle(np.zeros((24, 32), np.uint8), (8, 11), (26, 20), 1, -1))
    assert np.unique(labels["partial"]).tolist() == [1, 255]
    assert (labels["partial"] == 1).sum() == 19 * 11 + 10


def test_labelme_mask_shape(imported, tmp_path):
    patch = save(tmp_path / "patch.png", np.ones((5, 6), np.uint8)).read_bytes()
    shape = {
        "label": "polyp",
        "shape_type": "mask",
        "points": [[3, 2], [8, 6]],
        "mask": base64.b64encode(patch).decode(),
    }
    source = labelme(tmp_path / "in", "a", [])
    source.write_text(json.dumps({**json.loads(source.read_text()), "shapes": [shape]}))
    assert np.array_equal(imported(source)["a"], np.pad(np.ones((5, 6)), ((2, 17), (3, 23))))


def test_cvat_zip_with_its_images(imported, tmp_path):
    image = save(tmp_path / "elsewhere/a.png", noise()).read_bytes()
    (tmp_path / "in").mkdir()
    source = zipped(tmp_path / "in/task.zip", {"annotations.xml": cvat(CVAT_LINES), "images/a.png": image})
    assert np.array_equal(imported(source)["a"], EXPECTED)


@pytest.mark.parametrize(("rle", "size", "outside"), [("1, 35", 6, 0), ("0, 20, 380", 20, 255)])
def test_cvat_brush_is_a_mask_if_solid_and_a_stroke_if_thin(imported, tmp_path, rle, size, outside):
    save(tmp_path / "a.png", noise())
    (tmp_path / "a.xml").write_text(
        cvat(f'<mask label="polyp" rle="{rle}" left="3" top="2" width="{size}" height="{size}"/>')
    )
    labels = imported(tmp_path / "a.xml")["a"]
    assert (labels[2, 4], labels[2, 2], labels[23, 31]) == (1, outside, outside)


@pytest.mark.parametrize("form", ["tracks", "images"])
def test_cvat_video_with_a_frame_step_and_a_variable_rate(imported, tmp_path, form):
    frames = [np.full((24, 32, 3), 8 * index, np.uint8) for index in range(30)]
    write_video(tmp_path / "case.mp4", frames, times=[index**2 * 7 for index in range(30)])
    meta = "<meta><task><start_frame>2</start_frame><frame_filter>step=5</frame_filter></task>"
    meta += "<source>case.mp4</source></meta>"
    line = 'points="10.5,15.5;24.5,15.5"'
    if form == "tracks":
        states = [(7, 1, 0), (12, 0, 0), (17, 1, 0), (22, 1, 1)]
        shapes = "".join(f'<polyline frame="{n}" keyframe="{key}" outside="{gone}" {line}/>' for n, key, gone in states)
        body = f'<track id="0" label="polyp">{shapes}</track>'
    else:
        image = '<image id="{0}" name="frame_{0:06}" width="32" height="24"><polyline label="polyp" {1}/></image>'
        body = "".join(image.format(number, line) for number in (7, 17))
    labels = imported(zipped(tmp_path / "task.zip", {"annotations.xml": f"<annotations>{meta}{body}</annotations>"}))
    assert list(labels) == ["case_000007", "case_000017"]
    assert [round(read_image(tmp_path / f"set/images/{name}.png").mean() / 8) for name in labels] == [7, 17]


@pytest.mark.parametrize(
    "files",
    [
        {"labelmap.txt": "polyp", "SegmentationClass/a.png": ""},
        {"annotations/instances_default.json": '{"images": [], "annotations": [], "categories": []}'},
        {"obj.names": "polyp", "obj_train_data/a.txt": ""},
        {"Annotations/a.xml": "<annotation/>"},
    ],
)
def test_cvat_format_that_drops_strokes_names_the_right_one(imported, tmp_path, files):
    assert "CVAT for images 1.1" in imported(zipped(tmp_path / "task.zip", files), fails=True)


@pytest.mark.parametrize(
    ("reference", "name"),
    [
        ("/data/upload/3/1a2b3c4d-f1.png", "f1"),
        ("/data/upload/3/1a2b3c4d-M%C3%BCller_01_2.png", "Müller 01 (2)"),
        ("/data/local-files/?d=frames/a%20b%2Bc.png", "a b+c"),
        ("s3://bucket/x/f1.png", "f1"),
    ],
)
def test_label_studio_names_pair_with_the_users_files(imported, tmp_path, reference, name):
    save(tmp_path / f"frames/{name}.png", noise(8, 12))
    tasks = [task(reference), task("gone.png", annotations=[{"was_cancelled": True, "result": []}])]
    (tmp_path / "export.json").write_text("\ufeff" + json.dumps(tasks), encoding="utf-8")
    labels = imported(tmp_path / "export.json", "--images", tmp_path / "frames")
    assert np.argwhere(labels[name] != 255).tolist() == [[2, column] for column in range(3, 9)]


def test_two_candidates_are_both_named(imported, tmp_path):
    for folder in ("monday", "friday"):
        save(tmp_path / f"frames/{folder}/f1.png", noise(8, 12))
    (tmp_path / "export.json").write_text(json.dumps([task("/data/upload/3/1a2b3c4d-f1.png")]))
    message = imported(tmp_path / "export.json", fails=True)
    assert "monday" in message
    assert "friday" in message


def test_hostile_files_are_refused(imported, tmp_path):
    entities = "".join('<!ENTITY e{} "{}">'.format(n + 1, f"&e{n};" * 10) for n in range(9))
    (tmp_path / "bomb.xml").write_text(f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><annotations>&e9;</annotations>')
    assert "XML entities" in imported(tmp_path / "bomb.xml", fails=True)
    for name in ("../escaped.xml", "..\\escaped.xml", "/escaped.xml", "C:escaped.xml"):
        assert "outside its folder" in imported(zipped(tmp_path / "a.zip", {name: ""}), fails=True)
    assert "unpacks to 70 MB" in imported(zipped(tmp_path / "a.zip", {"a.xml": bytes(70_000_000)}), fails=True)
    assert "megapixels" in imported(labelme(tmp_path / "in", "a", LINES, imageWidth=10**9), fails=True)


def test_every_faulty_file_is_named_in_one_run(imported, tmp_path):
    labelme(tmp_path / "in", "sound", LINES)
    labelme(tmp_path / "in", "cut", LINES).write_text('{"shapes": [')
    labelme(tmp_path / "in", "nan", [("polyp", "line", [[float("nan"), 1], [2, 3]])])
    labelme(tmp_path / "in", "lost", LINES, imagePath="gone.png")
    labelme(tmp_path / "in", "renamed", [("Lésion; rm", *POLYP_LINE[1:])])
    message = imported(tmp_path / "in", fails=True)
    for expected in (
        "cut.json is not whole",
        "nan.json: is not as",
        "lost.json: its frame",
        "'Lésion; rm=ROLE'",
        "'polyp'",
    ):
        assert expected in message
    assert "sound" not in message
