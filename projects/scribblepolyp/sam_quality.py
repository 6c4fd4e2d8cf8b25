"""Dice of SAM's labels against true masks, with strokes simulated from those masks. Give it validation frames."""

import argparse
import time
from pathlib import Path

import numpy as np
from study_data import less_one_in_ten

from mmpolyp.data.field_of_view import lit_area
from mmpolyp.data.geometry import stroke_width
from mmpolyp.data.images import read_image
from mmpolyp.data.labels import read_mask
from mmpolyp.data.layouts import list_frames
from mmpolyp.data.strokes import DEFAULT_LENGTHS, scribble_of
from mmpolyp.evaluation.counts import count_frame
from mmpolyp.evaluation.scores import compute_scores, format_scores
from mmpolyp.seg import SamLabeller
from mmpolyp.workflows.pseudo_labels import guided, load_guide, suit_to_strokes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds images and masks")
    parser.add_argument("--model", dest="model_name", help="the default is SamLabeller's, as for --size")
    parser.add_argument("--size", type=int, help="the side at which SAM sees a frame")
    parser.add_argument("--guide", type=Path, help="a model.safetensors that was trained on strokes")
    parser.add_argument("--every", type=int, default=1, help="take each Nth frame")
    parser.add_argument("--style", choices=DEFAULT_LENGTHS, default="arc")
    parser.add_argument("--length", type=float, help="as for `mmpolyp scribble`")
    parser.add_argument("--unmarked", action="store_true", help="leave out one polyp stroke in ten")
    parser.add_argument("--no-stretch", action="store_true", help="take short strokes as they are")
    args = parser.parse_args()

    settings = {key: value for key in ("model_name", "size") if (value := getattr(args, key))}
    frames, length = list_frames(args.data).frames[:: args.every], args.length or DEFAULT_LENGTHS[args.style]
    examples, masks = [], [read_mask(frame.mask) for frame in frames]
    for number, (frame, mask) in enumerate(zip(frames, masks, strict=True)):
        rgb, rng = read_image(frame.image), np.random.default_rng(number)
        labels = scribble_of(mask, args.style, length, stroke_width(mask.shape), rng, lit_area(rgb))
        examples.append((rgb, less_one_in_ten(labels, rng) if args.unmarked else labels))

    labeller = SamLabeller(**settings)
    if args.guide:
        guide = load_guide(args.guide)
        if not args.no_stretch:
            print(f"Strokes are taken as {suit_to_strokes(labeller, guide, examples):g} times as long")
        labeller = guided(labeller, guide)
    start = time.monotonic()
    counts = [
        count_frame(frame.name, None, labeller(*example) * np.uint8(255), mask)
        for frame, example, mask in zip(frames, examples, masks, strict=True)
    ]
    print(f"{format_scores(compute_scores(counts))}\n{(time.monotonic() - start) / len(counts):.1f} s a frame")


if __name__ == "__main__":
    main()
