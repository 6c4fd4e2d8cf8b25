import http.server
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from modelindex.load_model_index import load

import mmpolyp
from mmpolyp.errors import UserError


@pytest.fixture
def zoo(cli, trained, tmp_path, monkeypatch):
    cli("publish", "ward_3", "--model", trained, "--out", tmp_path / "zoo")
    monkeypatch.setenv("MMPOLYP_ZOO", str(tmp_path / "zoo"))
    return tmp_path / "zoo"


def cached(pattern="*.safetensors"):
    return list(Path(os.environ["MMPOLYP_CACHE"]).glob(pattern))


def test_a_published_run_is_listed_with_its_own_scores(cli, zoo, trained, distilled, phantoms, pairs):
    cli("publish", "half", "--model", trained, "--out", zoo, "--data", phantoms.val, "--half")
    cli("publish", "classes", "--model", distilled, "--out", zoo, "--data", pairs)
    listed = {entry["name"]: entry for entry in json.loads(cli("models", "--json").out)}
    dice = json.loads(cli("test", "--model", "half", "--data", phantoms.val, "--fp32", "--json", "--no-report").out)[
        "dice"
    ]
    assert listed["half"]["scores"]["val"]["Dice"] == round(dice, 4)
    assert listed["half"]["size"] < 0.6 * listed["ward_3"]["size"]
    assert "AUC" in cli("models").out and mmpolyp.load("classes").task == "classification"
    assert [model.name for model in load(str(zoo / "model-index.yml")).models] == ["ward_3", "half", "classes"]
    assert not any(str(phantoms.val.parent).encode() in path.read_bytes() for path in zoo.glob("models/*"))
    assert "already" in cli("publish", "Half", "--model", trained, "--out", zoo, fails=True).err
    assert "letters" in cli("publish", "../up", "--model", trained, "--out", zoo, fails=True).err


def test_an_unknown_name_lists_the_near_ones(zoo):
    with pytest.raises(UserError, match="Near names: ward_3"):
        mmpolyp.load("ward3")


def test_a_newer_entry_says_to_upgrade(zoo):
    metafile = zoo / "models/ward_3.yml"
    metafile.write_text(metafile.read_text().replace("Format Version: 1", "Format Version: 2"))
    with pytest.raises(UserError, match="Upgrade"):
        mmpolyp.load("ward_3")


def test_a_download_is_cached_and_then_needs_no_host(zoo, serve, trained, phantoms, monkeypatch):
    monkeypatch.setenv("MMPOLYP_ZOO", f"{serve()}/zoo/")
    frame = phantoms.val / "images/phantom_000.png"
    assert np.array_equal(mmpolyp.load("ward_3")(frame).probability, mmpolyp.load(trained)(frame).probability)
    cached()[0].write_bytes(b"rotten")
    mmpolyp.load("ward_3")
    shutil.rmtree(zoo)
    assert mmpolyp.load("ward_3")(frame).mask.any()


@pytest.mark.parametrize("is_remote", [False, True])
@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b[:-1] + b"?", lambda b: b + b"more"])
def test_a_wrong_file_is_refused_and_never_cached(zoo, serve, monkeypatch, is_remote, damage):
    weights = zoo / "models/ward_3.safetensors"
    weights.write_bytes(damage(weights.read_bytes()))
    if is_remote:
        monkeypatch.setenv("MMPOLYP_ZOO", f"{serve()}/zoo")
    with pytest.raises(UserError, match="SHA-256"):
        mmpolyp.load("ward_3")
    assert not cached() + cached("*.partial")


@pytest.mark.parametrize("knows_ranges", [True, False])
def test_an_interrupted_download_goes_on(zoo, serve, monkeypatch, knows_ranges):
    content, asked = (zoo / "models/ward_3.safetensors").read_bytes(), []

    class Flaky(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            if not self.path.endswith("safetensors"):
                return super().do_GET()
            asked.append(self.headers["Range"])
            start = int(asked[-1][6:-1]) if asked[-1] and knows_ranges else 0
            self.send_response(206 if start else 200)
            self.send_header("Content-Length", len(content) - start)
            self.end_headers()
            self.wfile.write(content[start:] if asked[-1] else content[:1000])

    monkeypatch.setenv("MMPOLYP_ZOO", f"{serve(Flaky)}/zoo")
    with pytest.raises(UserError, match="again to go on"):
        mmpolyp.load("ward_3")
    assert not cached()
    mmpolyp.load("ward_3")
    assert asked == [None, "bytes=1000-"] and cached()[0].read_bytes() == content
