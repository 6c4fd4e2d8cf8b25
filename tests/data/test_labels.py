import cv2
import numpy as np
import pytest
from PIL import Image
from support import save, strokes

from mmpolyp.data.encodings import MMSEG, SUNSEG, infer_encoding, parse_encoding
from mmpolyp.data.labels import read_labels, read_mask, summarise_values
from mmpolyp.errors import UserError

MASK = cv2.circle(np.zeros((40, 50), np.uint8), (20, 18), 11, 1, -1)
LABELS = strokes(255, 0, 1)


def paletted(indices, palette):
    image = Image.fromarray(indices).convert("P")
    image.putpalette(palette)
    return image


MASK_FORMS = {
    "0/255": MASK * 255,
    "0/1": MASK,
    "1-bit": Image.fromarray(MASK > 0),
    "palette": paletted(MASK, [0, 0, 0, 128, 0, 0]),
    "palette with white first": paletted(1 - MASK, [255, 255, 255, 0, 0, 0]),
    "RGB": np.dstack([MASK * 255] * 3),
    "red": np.dstack([MASK * 200, MASK * 0, MASK * 0]),
    "RGBA": np.dstack([MASK * 255] * 3 + [np.full_like(MASK, 255)]),
    "paint on a clear layer": np.dstack([np.full_like(MASK, 255)] * 3 + [MASK * 255]),
    "16-bit": MASK.astype(np.uint16) * 65535,
    "16-bit 0/1": MASK.astype(np.uint16),
}


@pytest.mark.parametrize("form", MASK_FORMS)
def test_every_form_of_a_mask_gives_the_same_labels(tmp_path, form):
    assert np.array_equal(read_mask(save(tmp_path / "m.png", MASK_FORMS[form])), MASK)


@pytest.mark.parametrize(("value", "label"), [(0, 0), (255, 1)])
def test_uniform_mask(tmp_path, value, label):
    assert (read_mask(save(tmp_path / "m.png", np.full((8, 8), value, np.uint8))) == label).all()


def test_kvasir_jpeg_masks_split_at_128(real_data):
    for path in sorted((real_data / "as-published/kvasir-seg/masks").iterdir()):
        assert np.array_equal(read_mask(path), np.asarray(Image.open(path))[..., 0] >= 128)


def test_scribble_is_not_taken_for_a_mask(tmp_path):
    with pytest.raises(UserError, match="0, 127, 255"):
        read_mask(save(tmp_path / "m.png", strokes()))


@pytest.mark.parametrize(("values", "encoding"), [(strokes(), SUNSEG), (LABELS, MMSEG)])
def test_known_encodings_are_inferred_and_decode_alike(tmp_path, values, encoding):
    assert infer_encoding([summarise_values(values)]) == encoding
    assert np.array_equal(read_labels(save(tmp_path / "s.png", values), "scribble", encoding), LABELS)


def test_file_with_a_polyp_stroke_alone_follows_its_set(tmp_path):
    cropped = strokes()[10:]
    encoding = infer_encoding([summarise_values(cropped), summarise_values(strokes())])
    assert np.array_equal(read_labels(save(tmp_path / "s.png", cropped), "scribble", encoding), LABELS[10:])


def test_values_0_1_2_need_the_encoding(tmp_path):
    values = strokes(0, 2, 1)
    with pytest.raises(UserError, match="--scribble-encoding"):
        infer_encoding([summarise_values(values)])
    encoding = parse_encoding("unlabelled=0, background=2, polyp=1")
    assert np.array_equal(read_labels(save(tmp_path / "s.png", values), "scribble", encoding), LABELS)


@pytest.mark.parametrize("text", ["other", "unlabelled=0,background=0,polyp=1", "polyp=1", "a=0,b=1,c=2"])
def test_malformed_encoding(text):
    with pytest.raises(UserError, match="no scribble encoding"):
        parse_encoding(text)


def test_jpeg_scribble_is_refused_with_the_reason(tmp_path):
    with pytest.raises(UserError, match=r"JPEG.*smears"):
        read_labels(save(tmp_path / "s.jpg", strokes()), "scribble", SUNSEG)


def test_c_shaped_line_stays_a_line(tmp_path):
    values = cv2.ellipse(np.zeros((60, 60), np.uint8), (30, 30), (20, 20), 0, 20, 340, 127, 1)
    labels = read_labels(save(tmp_path / "s.png", values), "scribble", SUNSEG)
    assert np.array_equal(labels, np.where(values == 127, 0, 255))
