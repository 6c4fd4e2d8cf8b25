import json
import os
import shutil
import subprocess
import sys

import pytest
from support import QUICK, REPOSITORY, python, steps

from mmpolyp.data.sunseg import OFFICIAL_SPLITS
from mmpolyp.engine.recipes import load_recipe, recipe_names

SUNSEG_RECIPE = REPOSITORY / "configs/scribblepolyp_sunseg.py"


def test_help_imports_nothing_heavy():
    imports = python("-X", "importtime", "-m", "mmpolyp", "--help").stderr
    assert "mmpolyp.cli" in imports
    assert not any(name in imports for name in ("torch", "numpy", "mmengine", "cv2"))


def test_stdout_holds_the_result_alone(trained, phantoms):
    done = python("-m", "mmpolyp", "test", "--model", trained, "--data", phantoms.val, "--json")
    assert json.loads(done.stdout)["images"] == 5
    assert "Warning" not in done.stderr


@pytest.mark.parametrize("name", recipe_names())
def test_printed_config_is_the_recipe(cli, tmp_path, name):
    (tmp_path / "own.py").write_text(cli("config", name).out)
    assert load_recipe(tmp_path / "own.py").to_dict() == load_recipe(name).to_dict()


def test_demo_learns_from_scribbles(cli, tmp_path):
    cli("demo", "--out", tmp_path, "--cfg-options", *QUICK, "train_dataloader.batch_size=8", *steps(100))
    assert json.loads(cli("score", tmp_path, tmp_path / "data/test", "--json").out)["dice"] > 0.6
    assert len(list((tmp_path / "overlays").iterdir())) == 24


def test_components_build_in_a_stock_config_with_no_import():
    code = "from mmseg.registry import MODELS; print(MODELS.build(dict(type='mmpolyp.PartialBCELoss')).loss_name)"
    assert python("-c", code).stdout.endswith("loss_partial_bce\n")


def test_papers_recipe_says_where_to_ask_for_its_data(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    message = cli("train", SUNSEG_RECIPE, "--work-dir", "run", fails=True).err
    assert message.count("SUN-SEG is missing from data/SUN-SEG") == message.count("sundatabase.org") == 1


def test_papers_recipe_trains_on_a_tree_of_sunsegs_layout(phantoms, tmp_path):
    for folder, clip in zip(OFFICIAL_SPLITS, ("case1_1", "case1_2", "case6", "case2", "case4"), strict=True):
        for kind, source in (("Frame", "images"), ("Scribble", "scribbles")):
            shutil.copytree(phantoms.train / source, tmp_path / "data/SUN-SEG" / folder / kind / clip)
    options = [*QUICK, "train_dataloader.batch_size=5", "train_cfg.max_epochs=1", "model.backbone.pretrained=False"]
    options += ["model.data_preprocessor.batch_augments.2.sizes=[32,48,64,96]", "model.alignments.0.sizes=[48]"]
    done = python(REPOSITORY / "tools/train.py", SUNSEG_RECIPE, "--amp", "--cfg-options", *options, cwd=tmp_path)
    assert "train: 6 frames with scribbles" in done.stderr
    assert (tmp_path / "work_dirs/scribblepolyp_sunseg/model.safetensors").is_file()


@pytest.mark.parametrize(
    ("script", "arguments", "expected"),
    [
        ("dist_train.sh", ["my recipe.py", "2"], ["--nproc-per-node=2", "my recipe.py", "pytorch", "--resume"]),
        ("slurm_train.sh", ["gpu", "job", "my recipe.py"], ["--partition=gpu", "my recipe.py", "slurm", "--resume"]),
    ],
)
def test_launch_scripts_pass_their_arguments_on(tmp_path, script, arguments, expected):
    (tmp_path / "srun").write_text(f"#!{sys.executable}\nimport sys; print(*sys.argv[1:], sep='\\n')\n")
    (tmp_path / "srun").chmod(0o755)
    environment = {**os.environ, "PYTHON": str(tmp_path / "srun"), "PATH": f"{tmp_path}:{os.environ['PATH']}"}
    command = [REPOSITORY / "tools" / script, *arguments, "--resume"]
    words = subprocess.check_output(command, env=environment, text=True).splitlines()
    assert [word for word in words if word in expected] == expected
