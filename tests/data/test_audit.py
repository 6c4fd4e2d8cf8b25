import numpy as np
import pytest
from support import add_frame, noise, python, save, strokes, write_pairs

from mmpolyp.data.images import read_image
from mmpolyp.data.sheets import BACKGROUND_COLOUR, POLYP_COLOUR


def test_sound_set_passes_and_its_strokes_are_on_the_sheet(cli, phantoms, tmp_path):
    report = cli("check", phantoms.train, "--sheet", tmp_path / "sheet.png").out
    assert "No problems" in report
    assert "never seen one" in report
    assert "phantom_0" not in report
    sheet = read_image(tmp_path / "sheet.png")
    assert all((sheet == colour).all(axis=2).sum() > 100 for colour in (POLYP_COLOUR, BACKGROUND_COLOUR))


def test_faults_of_both_kinds_of_label_are_named_and_the_sheet_is_still_drawn(cli, tmp_path):
    mask = (strokes() == 255).astype(np.uint8)
    add_frame(tmp_path / "set", "fine", strokes(), mask)
    add_frame(tmp_path / "set", "short_mask", strokes(), mask[:20])
    add_frame(tmp_path / "set", "short_scribble", strokes()[:20])
    add_frame(tmp_path / "set", "bare")
    (tmp_path / "set/images/Thumbs.db").touch()
    done = cli("check", tmp_path / "set", "--sheet", tmp_path / "sheet.jpg", fails=True)
    assert "3 problems" in done.err
    assert "fine" not in done.err
    assert "Thumbs" not in done.err + done.out
    assert (tmp_path / "sheet.jpg").is_file()


def test_pairs_csv(cli, tmp_path):
    table = write_pairs(tmp_path)
    assert "10 lesions: 5 adenoma, 5 hyperplastic" in cli("check", table, "--sheet", tmp_path / "a.jpg").out
    (tmp_path / "nbi/3-0.png").unlink()
    (tmp_path / "wl/9-0.png").write_bytes((tmp_path / "wl/0-0.png").read_bytes())
    done = cli("check", table, "--sheet", tmp_path / "b.jpg", fails=True)
    assert "3-0.png: no such file" in done.err
    assert "9-0.png is a copy of" in done.out


@pytest.mark.parametrize("name", ["sheet.png", "sheet.JPG"])
def test_only_an_earlier_sheet_is_replaced(cli, phantoms, tmp_path, name):
    for _ in range(2):
        cli("check", phantoms.val, "--sheet", tmp_path / name)
    save(tmp_path / name, noise())
    assert "no contact sheet" in cli("check", phantoms.val, "--sheet", tmp_path / name, fails=True).err


def test_a_set_large_enough_for_worker_processes(tmp_path):
    for index in range(320):
        add_frame(tmp_path / "set", index, strokes()[: 20 if index == 200 else 24])
    done = python("-m", "mmpolyp", "check", tmp_path / "set", check=False, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("is 32x20"), done.stderr.count("200.png")) == (1, 1, 1)
