import json
import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
import tifffile
import torch
from exports import files_in
from PIL import Image
from support import QUICK, REPOSITORY, TINY_CLASSIFIER, Touches, python, same_weights, save, steps, weights

from mmpolyp.data.images import read_image
from mmpolyp.storage import locked

KILLED_IN_A_WRITE = """
import os, pathlib, signal, sys
from mmengine.fileio import LocalBackend
from mmpolyp.cli import main

def dying(write, path_of):
    def wrapped(self, content, *rest):
        if not path_of(self, *rest).match(sys.argv[1]):
            return write(self, content, *rest)
        write(self, content[: len(content) // 2], *rest)
        os.kill(os.getpid(), signal.SIGKILL)
    return wrapped

LocalBackend.put = dying(LocalBackend.put, lambda _, path: pathlib.Path(path))
pathlib.Path.write_bytes = dying(pathlib.Path.write_bytes, lambda path: path)
main(sys.argv[2:])
"""


def killed_while_writing(pattern, *arguments):
    assert python("-c", KILLED_IN_A_WRITE, pattern, *arguments, check=False).returncode == -signal.SIGKILL


def test_selftrain_killed_in_each_stage_ends_as_if_it_had_not_been(cli, phantoms, tmp_path):
    def command(folder):
        where = ["--data", phantoms.train, "--work-dir", tmp_path / folder, "--resume"]
        return ["selftrain", "demo", *where, "--cfg-options", *QUICK, *steps(4, checkpoint_every=2)]

    cli(*command("whole"))
    for pattern in ("stage1/iter_4.pth", "pseudo_labels/*", "stage2/iter_2.pth", "stage2/*.partial"):
        killed_while_writing(pattern, *command("run"))
    cli(*command("run"))
    assert same_weights(*(weights(tmp_path / folder / "model.safetensors") for folder in ("run", "whole")))


def test_crossval_killed_in_each_stage_ends_as_if_it_had_not_been(cli, pairs, tmp_path):
    def command(folder):
        options = [*TINY_CLASSIFIER, "train_cfg.max_epochs=2", "default_hooks.checkpoint.interval=1"]
        where = ["--data", pairs, "--work-dir", tmp_path / folder, "--folds", 2, "--resume"]
        return ["crossval", "wl_distill_cpu", *where, "--cfg-options", *options]

    cli(*command("whole"))
    for pattern in ("fold1/teacher/epoch_2.pth", "fold1/baseline/*.partial", "fold2/student/epoch_2.pth"):
        killed_while_writing(pattern, *command("run"))
    cli(*command("run"))
    assert (tmp_path / "run/predictions.csv").read_bytes() == (tmp_path / "whole/predictions.csv").read_bytes()


@contextmanager
def no_room_for(size):
    """The system refuses to write a file past this size, as it does on a full disk."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_full_disk_stops_a_run_that_then_resumes(train, tmp_path):
    train(*steps(6, checkpoint_every=2), folder="whole")
    options = [*steps(6, checkpoint_every=2), "default_hooks.stop.type=InterruptHook"]
    train(*options, "default_hooks.stop.step=3", fails=True)
    with no_room_for(500_000):
        message = train(*steps(6, checkpoint_every=2), flags=["--resume"], fails=True).err
    assert "Make room" in message.splitlines()[-1]
    assert "iter_2.pth" in train(*steps(6, checkpoint_every=2), flags=["--resume"]).err
    assert same_weights(*(weights(tmp_path / folder / "model.safetensors") for folder in ("run", "whole")))


def test_a_full_disk_leaves_no_part_of_an_export(cli, trained, tmp_path):
    with no_room_for(100_000):
        assert "a.pth" in cli("export", "--model", trained, "--out", tmp_path / "a.pth", fails=True).err
    assert not list(tmp_path.iterdir())


def test_a_read_only_folder_is_one_message(trained, phantoms, tmp_path):
    (folder := tmp_path / "locked").mkdir(0o555)
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    for command in (
        ["train", "demo", "--data", phantoms.train, "--work-dir", folder],
        ["predict", phantoms.val / "images", "--model", trained, "--out", folder],
    ):
        done = subprocess.run([*as_user, sys.executable, "-m", "mmpolyp", *command], capture_output=True, text=True)
        assert done.returncode == 1 and "Traceback" not in done.stderr
        assert str(folder) in done.stderr and "may write" in done.stderr
    assert not list(folder.iterdir())


def test_a_second_predict_into_one_folder_is_refused(cli, trained, phantoms, tmp_path):
    with locked(tmp_path, "--out"):
        before = files_in(tmp_path)
        assert (
            "Another run"
            in cli("predict", phantoms.val / "images", "--model", trained, "--out", tmp_path, fails=True).err
        )
        assert files_in(tmp_path) == before


def test_predict_goes_on_after_a_line_that_was_cut_short(cli, trained, phantoms, tmp_path):
    for name in ("phantom_000.png", "phantom_001.png"):
        cli("predict", phantoms.val / "images" / name, "--model", trained, "--out", tmp_path)
        whole = (tmp_path / "results.jsonl").read_text()
        (tmp_path / "results.jsonl").write_text(whole + whole[:30])
    assert [json.loads(line)["image"] for line in whole.splitlines()] == ["phantom_000.png", "phantom_001.png"]


def test_nothing_runs_code_from_a_checkpoint(cli, phantoms, tmp_path):
    (run := tmp_path / "run").mkdir()
    for name in ("iter_1.pth", "a.safetensors", "a.onnx"):
        torch.save({"state_dict": Touches(tmp_path / "ran")}, run / name)
    trap, training = run / "iter_1.pth", ["demo", "--data", phantoms.train, "--work-dir"]
    for model in run.iterdir():
        cli("predict", phantoms.val / "images", "--model", model, "--out", tmp_path / "out", fails=True)
        cli("test", "--data", phantoms.val, "--model", model, fails=True)
        cli("export", "--model", model, "--out", tmp_path / "a.pth", fails=True)
        cli("publish", "a", "--model", model, "--out", tmp_path / "zoo", fails=True)
        cli("train", *training, tmp_path / "new", "--init", model, fails=True)
    for key in ("load_from", "model.backbone.pretrained"):
        assert "refused" in cli("train", *training, tmp_path / "new", "--cfg-options", f"{key}={trap}", fails=True).err
    for script, *arguments in (["train.py", *training, run, "--resume"], ["test.py", "demo", trap]):
        assert "refused" in python(REPOSITORY / "tools" / script, *arguments, check=False).stderr
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("locale", ["C", "C.UTF-8"])
def test_one_frame_in_any_form_gives_one_mask(trained, phantoms, tmp_path, locale):
    rgb, exif, folder = read_image(phantoms.val / "images/phantom_000.png")[:64], Image.Exif(), tmp_path / "in"
    exif[0x0112] = 8
    save(folder / "plain.png", rgb)
    save(folder / "息肉 ü.BMP", rgb)
    save(folder / "-$(x) '.png", Image.fromarray(rgb).convert("RGBA"))
    save(folder / "cmyk.tif", Image.fromarray(rgb).convert("CMYK"))
    save(folder / "turned.png", np.rot90(rgb, -1).copy(), exif=exif)
    save(folder / "png in disguise.jpg", rgb, format="PNG")
    tifffile.imwrite(folder / "16.tif", rgb.astype(np.uint16) * 257)
    if sys.platform == "linux":
        Path(os.fsdecode(bytes(folder) + b"/latin \xfc.png")).write_bytes((folder / "plain.png").read_bytes())
    environment = {**os.environ, "LC_ALL": locale, "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    python("-m", "mmpolyp", "predict", folder, "--model", trained, "--out", tmp_path / "out", env=environment)
    masks = [read_image(path) for path in (tmp_path / "out/masks").iterdir()]
    assert len(masks) == len(list(folder.iterdir())) and 0 < masks[0].mean() < 255
    assert all(np.array_equal(mask, masks[0]) for mask in masks)
