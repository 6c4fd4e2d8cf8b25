"""What the bundled model is chosen on: validation Dice, false alarms, and borders. No test set is read."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np

import mmpolyp
from mmpolyp.data.field_of_view import lit_area
from mmpolyp.data.images import read_image
from mmpolyp.data.labels import read_mask
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.prompts import dice_with
from mmpolyp.evaluation.intervals import wilson_interval

FRAMES = {"val": slice(None), "val-other-centre": slice(50)}


def polyp_free_crop(rgb: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """A lit square of 35 to 65% of the frame's side with no polyp pixel, if a hundred draws find one."""
    lit = lit_area(rgb)
    for side in np.rint(rng.uniform(0.35, 0.65, 100) * min(mask.shape)).astype(int):
        top, left = (rng.integers(length - side + 1) for length in mask.shape)
        window = np.s_[top : top + side, left : left + side]
        if not mask[window].any() and lit[window].mean() > 0.95:
            yield rgb[window]
            return


def on_a_screen(rgb: np.ndarray) -> tuple[np.ndarray, tuple[slice, slice]]:
    """With black borders, and a grey panel with text."""
    screen = cv2.copyMakeBorder(rgb, 20, 20, 200, 30, cv2.BORDER_CONSTANT, value=0)
    screen[:, :170] = 70
    cv2.putText(screen, "ID 0000", (10, 60), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255))
    return screen, np.s_[20:-20, 200:-30]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help=f"holds {' and '.join(FRAMES)}")
    parser.add_argument("--model", help="default: the bundled one")
    args = parser.parse_args()
    model: Any = mmpolyp.load(args.model, fp32=True)
    rng, means, alarms = np.random.default_rng(0), defaultdict(list), defaultdict(list)
    for name, part in FRAMES.items():
        for frame in list_frames(args.data / name).frames[part]:
            rgb, truth = read_image(frame.image), read_mask(frame.mask) == 1
            screen, inside = on_a_screen(rgb)
            mask, framed = model(rgb).mask, model(screen).mask
            means[f"Dice on {name}"] += [*dice_with(mask[None], truth)]
            means["Dice of all"] += [*dice_with(mask[None], truth)]
            means["Dice of all, on a screen"] += [*dice_with(framed[inside][None], truth)]
            alarms["Masks that a screen changes"].append(framed.sum() != mask.sum() or (framed[inside] != mask).any())
            alarms["Polyp-free crops with a mask"] += [
                model(crop).mask.any() for crop in polyp_free_crop(rgb, truth, rng)
            ]
            alarms["Blurred frames with a mask"].append(model(cv2.GaussianBlur(rgb, (0, 0), len(rgb) / 25)).mask.any())
    for title, values in means.items():
        print(f"{title}: {np.mean(values):.3f}")
    for title, flags in alarms.items():
        low, high = wilson_interval(sum(flags), len(flags))
        print(f"{title}: {sum(flags)} of {len(flags)}, {np.mean(flags):.1%} [{low:.1%}, {high:.1%}]")


if __name__ == "__main__":
    main()
