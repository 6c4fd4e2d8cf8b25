import pytest
import torch
from mmengine.registry import MODELS, init_default_scope
from support import REPOSITORY, steps, weights

from mmpolyp.engine.recipes import is_classification, load_recipe

CONFIGS = sorted((REPOSITORY / "projects/openmmlab_zoo").glob("*.py"))


@pytest.mark.parametrize("is_url", [False, True])
@pytest.mark.parametrize("config", CONFIGS, ids=lambda path: path.stem)
def test_a_recipe_starts_from_a_zoo_checkpoint(cli, train, pairs, serve, tmp_path, config, is_url):
    cfg = load_recipe(config)
    init_default_scope(cfg.default_scope)
    backbone = MODELS.build({**cfg.model.backbone, "init_cfg": None})
    state = {f"backbone.{key}": torch.randn_like(value) / 20 for key, value in backbone.named_parameters()}
    whole = {**backbone.state_dict(prefix="backbone."), **state, "head.fc.weight": torch.zeros(1000, 512)}
    torch.save({"meta": {"config": "raise SystemExit"}, "state_dict": whole}, tmp_path / "zoo.pth")
    options = [
        f"model.backbone.init_cfg.checkpoint={serve() if is_url else tmp_path}/zoo.pth",
        "optim_wrapper.optimizer.lr=0",
    ]
    if is_classification(cfg):
        where = ["--data", pairs, "--work-dir", tmp_path, "--stage", "teacher"]
        cli("train", config, *where, "--cfg-options", *options, "train_cfg.max_epochs=1")
    else:
        train(*options, *steps(1), recipe=config, folder="teacher")
    found = weights(tmp_path / "teacher/model.safetensors")
    assert all(torch.equal(found[key], value) for key, value in state.items())
