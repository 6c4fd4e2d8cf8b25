import pytest
import safetensors.torch
import torch

from mmpolyp.engine.model_file import read_model, save_model
from mmpolyp.errors import UserError


def test_round_trip_drops_weight_sources(tmp_path):
    backbone = {"type": "ResNet", "init_cfg": {"type": "Pretrained", "checkpoint": "/home/a/w.pth"}}
    save_model(tmp_path / "model.safetensors", {"w": torch.ones(2)}, {"backbone": backbone})
    weights, config = read_model(tmp_path)
    assert (weights["w"].tolist(), config) == ([1, 1], {"backbone": {"type": "ResNet"}})


def test_file_holds_no_path_or_name_of_the_data(trained, phantoms):
    stored = (trained / "model.safetensors").read_bytes()
    assert b"phantom" not in stored
    assert str(trained.parent).encode() not in stored


@pytest.mark.parametrize("node", [{"type": "os.system"}, {"type": "A", "_scope_": "os"}, {"model_name": "hf-hub:a/b"}])
def test_config_can_name_registered_components_only(tmp_path, node):
    save_model(tmp_path / "m.safetensors", {}, {"model": node})
    with pytest.raises(UserError, match="cannot be used"):
        read_model(tmp_path / "m.safetensors")


def test_newer_and_damaged_files(tmp_path, trained):
    safetensors.torch.save_file({}, tmp_path / "new.safetensors", {"format_version": "99"})
    with pytest.raises(UserError, match="Upgrade mmpolyp"):
        read_model(tmp_path / "new.safetensors")
    (tmp_path / "cut.safetensors").write_bytes((trained / "model.safetensors").read_bytes()[:-10])
    with pytest.raises(UserError, match="damaged"):
        read_model(tmp_path / "cut.safetensors")
