import importlib.metadata
import itertools
import runpy

import numpy as np
import pytest

from mmpolyp.data.annotations.run_lengths import decode_cvat, decode_label_studio

EXAMPLE = [0, 0, 1, 128, 57, 27, 254, 107, 0, 194, 255, 251, 236, 0]


def random_mask(seed):
    rng = np.random.default_rng(seed)
    return rng.random(rng.integers(1, 150, 2)) < rng.choice([0.0001, 0.05, 0.5, 1])


@pytest.fixture(scope="module")
def official():
    """Label Studio's own module, without the web client that its package imports."""
    try:
        sdk = importlib.metadata.distribution("label-studio-sdk")
    except importlib.metadata.PackageNotFoundError:
        pytest.skip("pip install --no-deps label-studio-sdk")
    return runpy.run_path(str(sdk.locate_file("label_studio_sdk/converter/brush.py")))


def test_label_studio_example():
    assert np.argwhere(decode_label_studio(EXAMPLE, 12, 8)).tolist() == [[2, column] for column in range(3, 9)]


@pytest.mark.parametrize("seed", range(12))
def test_label_studios_encoder_round_trips(official, seed):
    mask = random_mask(seed)
    height, width = mask.shape
    assert np.array_equal(decode_label_studio(official["mask2rle"](mask.astype(np.uint8) * 255), width, height), mask)
    coloured = mask[..., None] * np.array([255, 0, 0, 100], np.uint8)
    assert np.array_equal(decode_label_studio(official["encode_rle"](coloured.ravel()), width, height), mask)


@pytest.mark.parametrize("seed", range(8))
def test_literal_runs_of_the_browsers_encoder(official, seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(256, size=4 * 30)
    cuts = [0, *sorted(rng.choice(range(1, 120), 9, replace=False)), 120]
    bits = f"{120:032b}{7:05b}" + "0111" * 4
    for start, end in itertools.pairwise(cuts):
        bits += f"000{end - start - 1:08b}" + "".join(f"{value:08b}" for value in values[start:end])
    stream = official["bits2byte"](bits + "0" * (-len(bits) % 8))
    alpha = official["decode_rle_python"](stream).reshape(5, 6, 4)[..., 3]
    assert np.array_equal(decode_label_studio(stream, 6, 5), alpha > alpha.max() // 2)


@pytest.mark.parametrize("length", range(len(EXAMPLE) - 1))
def test_stream_cut_short_is_an_error(length):
    with pytest.raises(ValueError):
        decode_label_studio(EXAMPLE[:length], 12, 8)


@pytest.mark.parametrize("seed", range(12))
def test_cvat_runs_round_trip(seed):
    mask = random_mask(seed)
    runs = [0] * int(mask.flat[0]) + [len(list(run)) for _, run in itertools.groupby(mask.flat)]
    assert np.array_equal(decode_cvat(", ".join(map(str, runs)), mask.shape[1], mask.shape[0]), mask)


def test_cvat_runs_past_their_box_are_an_error():
    with pytest.raises(ValueError, match="do not fit"):
        decode_cvat("3, 99999999999", 4, 4)
