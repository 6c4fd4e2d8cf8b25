from types import SimpleNamespace

import numpy as np
import pytest
import torch

from mmpolyp.seg import CopyPaste, FarBackgroundAlignment, MarkFarBackground, PolypFreeViews, PyramidHead, ScopeJitter


def scenes(seed):
    """Grey frames, each with one red square that is its polyp."""
    rng, labels = np.random.default_rng(seed), torch.zeros(8, 96, 96, dtype=torch.long)
    for label, (top, left) in zip(labels, rng.integers(0, 66, (8, 2)), strict=True):
        label[top : top + 30, left : left + 30] = 1
    images = torch.full((8, 3, 96, 96), 0.4)
    images[:, 0] += 0.6 * labels
    return images, labels, rng


@pytest.mark.parametrize("seed", range(5))
def test_pasted_polyps_are_labelled_where_they_show(seed):
    images, labels, rng = scenes(seed)
    pasted, merged = CopyPaste(prob=1)(images, labels, rng)
    assert (merged >= labels).all() and merged.sum() > labels.sum()
    assert ((pasted[:, 0] > 0.7) != merged)[labels == 0].float().mean() < 0.002


@pytest.mark.parametrize("seed", range(5))
def test_a_polyp_free_crop_shows_no_polyp(seed):
    images, labels, rng = scenes(seed)
    views, kept = PolypFreeViews(crops=1, blurred=0, blank=0)(images, labels, rng)
    is_crop = kept.flatten(1).sum(1) == 0
    assert is_crop.any() and views[is_crop, 0].max() < 0.41
    assert torch.equal(views[~is_crop], images[~is_crop])


def test_jitter_changes_colours_alone():
    images, labels, rng = scenes(0)
    assert torch.allclose(ScopeJitter(prob=0)(images, labels, rng)[0], images, atol=1e-6)
    jittered, same = ScopeJitter(prob=1)(images, labels, rng)
    assert same is labels and not torch.allclose(jittered, images) and 0 <= jittered.min() <= jittered.max() <= 1


def test_far_background_is_measured_in_stroke_lengths():
    strokes = np.full((60, 100), 255, np.uint8)
    assert (MarkFarBackground().transform({"gt_seg_map": strokes})["pseudo_labels"] == 255).all()
    strokes[30, 20:41] = 1
    far = MarkFarBackground(reach=1).transform({"gt_seg_map": strokes})["pseudo_labels"]
    assert far[30, [5, 30, 58, 63]].tolist() == [255, 255, 255, 0]


def test_far_background_loss_runs_from_bce_to_the_mean_probability():
    logit, labels = torch.randn(2, 6, 6, dtype=torch.double), torch.tensor([0, 255]).repeat(36).view(2, 6, 6)
    step = SimpleNamespace(logit=logit, labels=lambda _: labels, at_labels=lambda values: values)
    far = logit[labels == 0].sigmoid()
    assert torch.allclose(FarBackgroundAlignment(tolerance=1)(step), far.mean())
    assert torch.allclose(FarBackgroundAlignment(tolerance=1e-7)(step), -(1 - far).log().mean())


def test_pyramid_head_unfolds_a_transformers_grid():
    assert PyramidHead([8, 8, 8], 4, cells=[4, 2, 1])([torch.randn(2, 8, 5, 7)] * 3).shape == (2, 1, 20, 28)
