import numpy as np
import pytest
import torch
from mmengine.logging import HistoryBuffer
from support import Touches

from mmpolyp.engine.checkpoints import latest_checkpoint, read_checkpoint
from mmpolyp.errors import UserError


@pytest.fixture
def served(serve):
    return serve()


def test_pickle_that_calls_a_function_is_refused_from_a_file_and_a_url(tmp_path, served):
    torch.save({"state_dict": {}, "meta": Touches(tmp_path / "ran")}, tmp_path / "a.pth")
    for source in (tmp_path / "a.pth", f"{served}/a.pth"):
        with pytest.raises(UserError, match="refused"):
            read_checkpoint(source)
    assert not (tmp_path / "ran").exists()


def test_ordinary_checkpoint_loads_without_its_config(tmp_path, served):
    hub = {"loss": HistoryBuffer([0.5, 1.5], [1, 1]), "best": np.float64(2), "palette": np.arange(3)}
    torch.save({"state_dict": {"w": torch.ones(2)}, "message_hub": hub, "meta": {"config": "1/0"}}, tmp_path / "a.pth")
    for source in (tmp_path / "a.pth", f"{served}/a.pth"):
        checkpoint = read_checkpoint(source)
        assert checkpoint["message_hub"]["loss"].mean() == 1
        assert checkpoint["meta"] == {}


def test_a_checkpoint_cut_short_is_passed_over(tmp_path):
    for step in (9, 10, 11):
        torch.save({}, tmp_path / f"iter_{step}.pth")
    (tmp_path / "iter_11.pth").write_bytes((tmp_path / "iter_11.pth").read_bytes()[:200])
    assert latest_checkpoint(tmp_path) == tmp_path / "iter_10.pth"
