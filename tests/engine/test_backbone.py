import pytest
import safetensors.torch
import timm
import torch

from mmpolyp.engine.backbone import TimmBackbone
from mmpolyp.errors import UserError
from mmpolyp.seg import SANetHead


def test_res2net_50_has_the_papers_levels():
    features = TimmBackbone("res2net50d.in1k", pretrained=False)(torch.randn(2, 3, 64, 64))
    assert [tuple(level.shape[1:3]) for level in features] == [(256, 16), (512, 8), (1024, 4), (2048, 2)]
    assert SANetHead([512, 1024, 2048])(features).shape == (2, 1, 8, 8)


@pytest.mark.parametrize(("name", "save"), [("w.pth", torch.save), ("w.safetensors", safetensors.torch.save_file)])
def test_local_file_loads_and_a_misfit_is_an_error(tmp_path, name, save):
    source = timm.create_model("resnet18").state_dict()
    save(source, tmp_path / name)
    backbone = TimmBackbone("resnet18", pretrained=str(tmp_path / name))
    backbone.init_weights()
    assert torch.equal(backbone.model.layer4[1].conv1.weight, source["layer4.1.conv1.weight"])
    for other in ("resnet34", "resnet10t"):
        with pytest.raises(UserError, match="does not fit"):
            TimmBackbone(other, pretrained=str(tmp_path / name)).init_weights()


def test_failed_download_says_how_to_give_a_file(monkeypatch):
    backbone = TimmBackbone("resnet10t")

    def offline(*args, **kwargs):
        raise ConnectionError

    monkeypatch.setattr(timm, "create_model", offline)
    with pytest.raises(UserError, match=r"model\.backbone\.pretrained=PATH"):
        backbone.init_weights()


def test_frozen_layers_keep_their_weights_and_statistics():
    backbone = TimmBackbone("resnet10t", pretrained=False, frozen=["conv1", "bn1", "layer*.conv2"]).train()
    backbone(torch.rand(2, 3, 32, 32))[-1].sum().backward()
    assert backbone.model.bn1.weight.grad is None and not backbone.model.bn1.running_mean.any()
    assert backbone.model.layer1[0].bn1.weight.grad is not None and backbone.model.layer1[0].bn1.running_mean.any()
    assert backbone.model.layer3[0].conv2.weight.grad is None
    with pytest.raises(UserError, match="no layer 'stem'"):
        TimmBackbone("resnet10t", pretrained=False, frozen=["stem"])
