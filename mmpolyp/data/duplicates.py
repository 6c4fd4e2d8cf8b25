"""Finding frames that show the same view: copies, recompressed or resized copies, and neighbours in a video."""

import filecmp
import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from mmpolyp.data.images import is_wide_grey, to_rgb
from mmpolyp.errors import some_of

PREVIEW_SIDE = 40
NEAR = 0.7
"""The similarity, from -1 to 1, above which two frames count as near-duplicates."""
NEAR_CROP = 0.9
"""The same for crops of polyps, which all show a lump in the middle."""
_SIDE, _CELLS, _MARGIN = 32, 16, 0.1
_BLACK, _FULL_CONTRAST = 12, 3
# Two Gaussian blurs as matrices, which is quicker than filtering at this size.
_BLURS = np.stack([cv2.GaussianBlur(np.eye(_SIDE, dtype=np.float32), (1, 17), 0, sigmaY=sigma) for sigma in (1.1, 2)])
_DRIFTS = np.linspace(-1.2, 1.2, 5)  # in cells
_ROWS_AT_ONCE = 128


class Duplicate(NamedTuple):
    image: Path
    side: str
    twin: Path
    twin_side: str
    similarity: float
    is_exact: bool


def fingerprint(image: Image.Image) -> bytes:
    """Where the frame is lighter or darker than its surroundings, on a grid. A flat frame gives zeros.

    Black borders and insets are left out and contrast is capped. Else their edges, which all frames of a scope
    share, would outweigh the mucosa.
    """
    grey = Image.fromarray(to_rgb(image)) if is_wide_grey(image) else image
    width, height = image.size
    centre = (width * _MARGIN, height * _MARGIN, width * (1 - _MARGIN), height * (1 - _MARGIN))
    small = np.asarray(grey.convert("L").resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, centre, reducing_gap=2))
    lit = (cv2.erode(small, np.ones((3, 3), np.uint8)) > _BLACK).astype(np.float32)
    sums, weights = _BLURS @ np.stack([small * lit, lit + 1e-4])[:, None] @ _BLURS.swapaxes(1, 2)
    fine, coarse = sums / weights
    cells = cv2.resize(np.tanh((fine - coarse) * lit / _FULL_CONTRAST), (_CELLS, _CELLS), interpolation=cv2.INTER_AREA)
    return (127 * cells).astype(np.int8).tobytes()


def as_vectors(fingerprints: Sequence[bytes | None]) -> np.ndarray:
    """Of unit length, so that their products are correlations. Those of nearly flat frames are shorter."""
    stored = b"".join(each or bytes(_CELLS**2) for each in fingerprints)
    vectors = np.frombuffer(stored, np.int8).reshape(-1, _CELLS**2).astype(np.float32)
    vectors -= vectors.mean(axis=1, keepdims=True)
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(min=64)[:, None]
    return vectors


def resembles_any(candidate: bytes | None, others: np.ndarray) -> bool:
    """Also if the scope has drifted by a few percent of the frame, which leaves nothing new to annotate."""
    cells = as_vectors([candidate]).reshape(_CELLS, _CELLS)
    centres = itertools.product((_CELLS - 1) / 2 + _DRIFTS, repeat=2)
    drifted = np.stack([cv2.getRectSubPix(cells, (_CELLS, _CELLS), centre).ravel() for centre in centres])
    return bool((others @ drifted.T > NEAR * np.linalg.norm(drifted, axis=1).clip(min=0.7)).any())


def _similarities(vectors: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Blocks of rows of the matrix, up to the diagonal, with the index of their first row."""
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        yield start, vectors[start : start + _ROWS_AT_ONCE] @ vectors[: start + _ROWS_AT_ONCE].T


def duplicate_links(fingerprints: Sequence[bytes | None]) -> Iterator[list[int]]:
    """Lists of frames that resemble one frame, itself included."""
    for _, block in _similarities(as_vectors(fingerprints)):
        yield from (near.tolist() for row in block > NEAR if len(near := np.flatnonzero(row)) > 1)


def duplicates_across(
    images: Sequence[Path], fingerprints: Sequence[bytes | None], sides: Sequence[str], least: float = NEAR
) -> list[Duplicate]:
    """Each image with its closest twin among the earlier images of other sides. The closest come first."""
    numbers = np.unique(sides, return_inverse=True)[1]
    found = []
    for start, block in _similarities(as_vectors(fingerprints)):
        for row, similarities in enumerate(block, start):
            near = np.flatnonzero(similarities[:row] > least)
            if len(near := near[numbers[near] != numbers[row]]):
                twin = near[similarities[near].argmax()]
                is_exact = fingerprints[row] == fingerprints[twin] and filecmp.cmp(images[row], images[twin], False)
                similarity = round(min(float(similarities[twin]), 1), 3)
                found.append(Duplicate(images[row], sides[row], images[twin], sides[twin], similarity, is_exact))
    return sorted(found, key=lambda duplicate: (not duplicate.is_exact, -duplicate.similarity))


def describe_duplicates(duplicates: Sequence[Duplicate], most: int) -> list[str]:
    """One notice, or none."""
    if not duplicates:
        return []
    counts = Counter(f"{each.side} and {each.twin_side}" for each in duplicates).most_common()
    lines = [
        f"{len(duplicates)} frame(s) have a duplicate in another part or patient, which can inflate scores "
        f"({some_of([f'{count} between {sides}' for sides, count in counts])}):",
        *(
            f"{each.image} {'is a copy of' if each.is_exact else f'resembles ({each.similarity:.2f})'} {each.twin}"
            for each in duplicates[:most]
        ),
        *([f"and {len(duplicates) - most} more"] if len(duplicates) > most else []),
    ]
    return ["\n  ".join(lines)]
