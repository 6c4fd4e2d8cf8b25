from pathlib import Path

import numpy as np
import pytest
from exports import BACKGROUND_LINE, LINES, POLYP_LINE, files_in, labelme, labels_in
from support import add_frame, noise, save, strokes

from mmpolyp.data.layouts import list_frames


def test_unannotated_frames_are_reported_and_polyp_free_ones_are_background(cli, tmp_path):
    labelme(tmp_path / "in", "drawn", LINES)
    labelme(tmp_path / "in", "opened", [], flags={"polyp-free": False})
    labelme(tmp_path / "in", "normal", [], flags={"polyp-free": True})
    save(tmp_path / "in/skipped.png", noise())
    before = files_in(tmp_path / "in")
    report = cli("import", tmp_path / "in", "--out", tmp_path / "set").err
    assert "2 frame(s) have no annotation" in report
    labels = labels_in(tmp_path / "set")
    assert (list(labels), labels["normal"].max()) == (["drawn", "normal"], 0)
    assert files_in(tmp_path / "in") == before


def test_second_import_keeps_earlier_work_and_remembers_the_names(cli, tmp_path):
    labelme(tmp_path / "first", "a", [("Lesion", *POLYP_LINE[1:])])
    labelme(tmp_path / "first", "b", LINES, seed=1)
    cli("import", tmp_path / "first", "--out", tmp_path / "set", "--labels", "lesion=polyp")
    earlier = (tmp_path / "set/scribbles/a.png").read_bytes()
    labelme(tmp_path / "second", "a", [BACKGROUND_LINE])
    labelme(tmp_path / "second", "b", [("Lesion", *POLYP_LINE[1:])], seed=2)  # another frame under a used name
    for _ in range(2):
        cli("import", tmp_path / "second", "--out", tmp_path / "set")
    labels = labels_in(tmp_path / "set")
    assert len(labels) == 3
    assert all(np.array_equal(labels[name], strokes(255, 0, 1)) for name in "ab")
    assert (tmp_path / "set/history/1/scribbles/a.png").read_bytes() == earlier
    assert not (tmp_path / "set/history/2").exists()
    cli("import", tmp_path / "second/a.json", "--out", tmp_path / "set", "--replace")
    assert 1 not in labels_in(tmp_path / "set")["a"]


def test_plain_folder_is_extended_in_its_own_encoding(cli, tmp_path):
    add_frame(tmp_path / "set", "old", strokes(255, 0, 1))
    cli("import", labelme(tmp_path / "in", "new", LINES, seed=1), "--out", tmp_path / "set")
    assert (tmp_path / "set/scribbles/new.png").is_file()
    assert "2 frames with scribbles" in cli("check", tmp_path / "set", "--sheet", tmp_path / "sheet.png").out


def test_new_frames_follow_their_videos_split_and_keep_the_users_columns(cli, tmp_path):
    rows = [f"images/{index}.png,=v{index // 2}.mp4,Ward {index}" for index in range(8)]
    for index in (0, 2, 4):
        labelme(tmp_path / "pool/images", index, LINES, seed=index)
    (tmp_path / "pool/manifest.csv").write_text("\n".join(["image,video,ward", *rows]))
    cli("import", tmp_path / "pool", "--out", tmp_path / "set")
    cli("split", tmp_path / "set", "--val", 0.3, "--test", 0.3)
    later = [labelme(tmp_path / "pool/images", index, LINES, seed=index) for index in (1, 3, 5, 7)]
    cli("import", *later, "--out", tmp_path / "set")
    frames = {int(frame.name): frame for frame in list_frames(tmp_path / "set").frames}
    assert [frames[index + 1].split for index in (0, 2, 4)] == [frames[index].split for index in (0, 2, 4)]
    assert {frames[index].split for index in (0, 2, 4)} == {"train", "val", "test"}
    assert (frames[7].split, frames[7].procedure, frames[7].cells["ward"]) == ("train", "=v3.mp4", "Ward 7")
    assert ",=" not in (tmp_path / "set/manifest.csv").read_text()


@pytest.mark.parametrize("failing_move", range(3))
def test_interrupted_import_leaves_the_set_as_it_was(cli, tmp_path, monkeypatch, failing_move):
    cli("import", labelme(tmp_path / "first", "a", [POLYP_LINE]), "--out", tmp_path / "set")
    before, moves, replace = files_in(tmp_path / "set"), [], Path.replace
    labelme(tmp_path / "second", "a", LINES)
    labelme(tmp_path / "second", "b", LINES, seed=1)

    def failing(self, target):
        if ".partial" not in target.parts:
            moves.append(target)
            if len(moves) > failing_move:
                raise OSError("No space left on device")
        return replace(self, target)

    monkeypatch.setattr(Path, "replace", failing)
    cli("import", tmp_path / "second", "--out", tmp_path / "set", fails=True)
    assert {
        path: content for path, content in files_in(tmp_path / "set").items() if path.parts[0] != "history"
    } == before


def test_a_folder_that_is_no_set_is_not_written_to(cli, tmp_path):
    source = labelme(tmp_path / "pool/images", "a", LINES)
    assert "neither empty nor a set" in cli("import", source, "--out", tmp_path / "pool", fails=True).err
    assert sorted(path.name for path in (tmp_path / "pool").rglob("*")) == ["a.json", "a.png", "images"]
