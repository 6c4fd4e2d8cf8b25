import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image
from support import noise, save

from mmpolyp.data.images import read_image
from mmpolyp.errors import UserError


@pytest.mark.parametrize("suffix", [".png", ".bmp", ".tif"])
def test_lossless_formats_give_the_pixels(tmp_path, suffix):
    assert np.array_equal(read_image(save(tmp_path / f"a{suffix}", noise())), noise())


def test_sixteen_bit_colour_is_scaled(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", noise().astype(np.uint16) * 257, photometric="rgb")
    assert np.array_equal(read_image(tmp_path / "a.tif"), noise())


def test_exif_rotation_is_applied(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    assert np.array_equal(read_image(save(tmp_path / "a.png", np.rot90(noise()).copy(), exif=exif)), noise())


def test_clinicdb_tiff_keeps_its_colour(real_data):
    assert read_image(real_data / "as-published/cvc-clinicdb/Original/1.tif")[144, 192].tolist() == [115, 72, 39]


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_truncated_image_is_named(tmp_path, suffix):
    path = save(tmp_path / f"cut{suffix}", noise(200, 200))
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(UserError, match=r"cut.*cannot be read"):
        read_image(path)


def test_oversized_image_is_refused_from_its_header(tmp_path):
    stored = bytearray(save(tmp_path / "a.png", noise()).read_bytes())
    stored[16:24] = struct.pack(">II", 11_000, 10_000)
    stored[29:33] = struct.pack(">I", zlib.crc32(stored[12:29]))
    (tmp_path / "a.png").write_bytes(stored)
    with pytest.raises(UserError, match="over 100 megapixels"):
        read_image(tmp_path / "a.png")
