from pathlib import Path

import numpy as np
import pytest

from mmpolyp.data.frames import Frame, Listing
from mmpolyp.data.splits import hold_out, select_split
from mmpolyp.errors import UserError


@pytest.mark.parametrize("seed", range(20))
def test_no_patient_is_on_both_sides_in_any_order(seed):
    rng = np.random.default_rng(seed)
    frames = [Frame(f"f{i}", Path(f"f{i}.png"), patient=f"p{seed}-{i // 5}") for i in range(50)]
    share = int(rng.integers(1, 9)) / 10
    train, val = hold_out(frames, share)
    assert not {f.patient for f in train} & {f.patient for f in val}
    assert (len(val), len(train) + len(val)) == (round(50 * share), 50)
    assert set(hold_out([frames[i] for i in rng.permutation(50)], share)[1]) == set(val)


def test_subfolders_stand_in_for_patients():
    train, val = hold_out([Frame(f"video{i % 4}/f{i}", Path()) for i in range(40)], 0.25)
    assert len({f.name.split("/")[0] for f in val}) == 1
    assert len(train) == 30


def test_a_set_with_its_own_validation_part_gives_up_nothing():
    frames = [Frame(f"f{i}", Path(), split="val" if i == 0 else "train") for i in range(20)]
    listing = Listing(Path("set"), frames)
    assert select_split(listing, "train", 0.5) == frames[1:]
    with pytest.raises(UserError, match="no 'test' split"):
        select_split(listing, "test")
