import http.server
import os
import threading
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from support import QUICK, TINY_CLASSIFIER, steps, write_pairs

from mmpolyp.cli import main
from mmpolyp.data.phantoms import write_phantoms

STARTED_IN = Path.cwd()


@pytest.fixture(autouse=True)
def own_folders(tmp_path_factory, monkeypatch):
    """Reports and downloads go to no folder of the developer's."""
    monkeypatch.chdir(tmp_path_factory.mktemp("cwd"))
    monkeypatch.setenv("MMPOLYP_CACHE", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("MMPOLYP_ZOO", raising=False)


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Serves `tmp_path` on this machine, and gives its URL."""
    monkeypatch.setenv("TORCH_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def start(handler=http.server.SimpleHTTPRequestHandler):
        server = stack.enter_context(http.server.HTTPServer(("127.0.0.1", 0), partial(handler, directory=tmp_path)))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        stack.callback(server.shutdown)
        return f"http://127.0.0.1:{server.server_port}"

    with ExitStack() as stack:
        yield start


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("MMPOLYP_TEST_DATA"):
        pytest.skip("MMPOLYP_TEST_DATA is not set")
    return STARTED_IN / os.environ["MMPOLYP_TEST_DATA"]


@pytest.fixture(scope="session")
def phantoms(tmp_path_factory):
    """Nine training frames with scribbles alone, and five validation frames with masks."""
    root = tmp_path_factory.mktemp("phantoms")
    write_phantoms(root / "train", 9, seed=0, size=80, labels=("scribbles",))
    write_phantoms(root / "val", 5, seed=1, size=80, labels=("masks",))
    return SimpleNamespace(train=root / "train", val=root / "val")


@pytest.fixture(scope="session")
def trained(phantoms, tmp_path_factory):
    """The work folder of a run that is just long enough to give masks that are neither empty nor full."""
    run = tmp_path_factory.mktemp("trained")
    data = ["--data", str(phantoms.train), "--val", str(phantoms.val)]
    assert main(["train", "demo", *data, "--work-dir", str(run), "--cfg-options", *QUICK, *steps(60)]) == 0
    return run


@pytest.fixture(scope="session")
def pairs(tmp_path_factory):
    return write_pairs(tmp_path_factory.mktemp("pairs"), patients=20)


@pytest.fixture(scope="session")
def distilled(pairs, tmp_path_factory):
    run = tmp_path_factory.mktemp("distilled")
    options = ["--cfg-options", *TINY_CLASSIFIER, "train_cfg.max_epochs=8"]
    assert main(["train", "wl_distill_cpu", "--data", str(pairs), "--work-dir", str(run), *options]) == 0
    return run


@pytest.fixture
def cli(capsys):
    """Runs a command in this process. `fails=True` expects a refusal."""

    def run(*arguments, fails=False):
        code = main([str(argument) for argument in arguments])
        captured = capsys.readouterr()
        assert code == int(fails), captured.err
        return captured

    return run


@pytest.fixture
def train(cli, phantoms, tmp_path):
    def run(*options, recipe="demo", data=phantoms.train, folder="run", flags=(), fails=False):
        where = ["--data", data, "--work-dir", tmp_path / folder]
        return cli("train", recipe, *where, *flags, "--cfg-options", *QUICK, *options, fails=fails)

    return run
