"""From a frame's shapes to its strokes and mask, and laying those over earlier ones."""

from dataclasses import dataclass

import cv2
import numpy as np

from mmpolyp.data.annotations.roles import Roles
from mmpolyp.data.annotations.shapes import Annotation, Shape
from mmpolyp.data.geometry import draw_strokes, stroke_width
from mmpolyp.data.labels import BACKGROUND, POLYP, UNLABELLED
from mmpolyp.errors import UserError

_STRAY_SHARE = 0.5
_THIN = 14
"""Area over the square of the inscribed radius: 3 for a disc, 9 for a 3:1 ellipse, 32 for a stroke 8 widths long."""


@dataclass
class Labels:
    strokes: np.ndarray | None = None
    """0, 1 and 255."""
    mask: np.ndarray | None = None
    """bool."""
    polyp_free: bool = False
    strokes_cross: bool = False
    outline_is_partial: bool = False

    def is_empty(self) -> bool:
        return self.strokes is None and self.mask is None and not self.polyp_free

    def marks_polyp(self) -> bool:
        return (self.mask is not None and True in self.mask) or (self.strokes is not None and POLYP in self.strokes)


def is_thin(patch: np.ndarray) -> bool:
    radius = cv2.distanceTransform(np.pad(patch.astype(np.uint8), 1), cv2.DIST_L2, 3).max()
    return bool(patch.sum() > _THIN * radius**2)


def draw_labels(
    annotation: Annotation, size: tuple[int, int], roles: Roles, brushes_are_masks: bool, width: int | None = None
) -> Labels:
    """Lines and points are strokes, and the polyp's polygons a mask. The order of the shapes does not matter."""
    shape = size[::-1]
    outlined, holes, polyp, background = np.zeros((4, *shape), bool)
    for each in annotation.shapes:
        role = roles.of(each.label)
        if role in ("polyp", "background") and each.kind != "box":
            is_area = each.kind == "polygon" or (each.kind == "brush" and brushes_are_masks)
            target = (outlined if is_area else polyp) if role == "polyp" else (holes if is_area else background)
            target |= _pixels(each, shape, width or stroke_width(shape))
    if not outlined.any():  # there is nothing to cut a hole in
        background |= holes
    names = [*annotation.tags, *(each.label for each in annotation.shapes)]
    labels = Labels(
        strokes=_strokes(polyp, background),
        mask=outlined & ~holes if outlined.any() else None,
        polyp_free=any(roles.of(name) == "polyp-free" for name in names),
        strokes_cross=bool((polyp & background).any()),
    )
    if labels.polyp_free and labels.marks_polyp():
        raise UserError("is marked polyp-free, and has a polyp drawn on it. Remove one of the two.")
    return labels


def _strokes(polyp: np.ndarray, background: np.ndarray) -> np.ndarray | None:
    if not (polyp ^ background).any():
        return None
    strokes = np.full(polyp.shape, UNLABELLED, np.uint8)
    strokes[polyp & ~background], strokes[background & ~polyp] = POLYP, BACKGROUND
    return strokes


def _pixels(shape: Shape, size: tuple[int, ...], width: int) -> np.ndarray:
    if shape.kind in ("line", "points"):
        return draw_strokes(size, [shape.points] if shape.kind == "line" else list(shape.points[:, None]), width)
    canvas = np.zeros(size, np.uint8)
    if shape.patch is None:
        return cv2.fillPoly(canvas, [np.floor(shape.points).astype(np.int32)], 1) > 0
    left, top = np.floor(shape.points[0]).astype(int)
    patch = shape.patch()[max(-top, 0) :, max(-left, 0) :]
    window = canvas[max(top, 0) :, max(left, 0) :][: patch.shape[0], : patch.shape[1]]
    window[:] = patch[: window.shape[0], : window.shape[1]]
    return canvas > 0


def lay_over(new: Labels, earlier: Labels) -> Labels:
    """New strokes join the earlier ones and correct the mask. A new mask, or a polyp-free mark, replaces the old."""
    if new.polyp_free or (earlier.polyp_free and not new.marks_polyp()):
        return Labels(polyp_free=True)
    strokes = new.strokes if earlier.strokes is None else earlier.strokes
    mask = earlier.mask if new.mask is None else new.mask
    is_partial = False
    if new.strokes is not None and strokes is not None:
        drawn = new.strokes != UNLABELLED
        strokes = np.where(drawn, new.strokes, strokes)
        if mask is not None and (is_partial := _has_stroke_outside(new.strokes == POLYP, mask)):
            # That polyp has no outline, so what lies outside the mask is not all background.
            strokes, mask = np.where(mask & ~drawn, POLYP, strokes), None
        elif mask is not None:
            mask = np.where(drawn, new.strokes == POLYP, mask)
    return Labels(strokes, mask, strokes_cross=new.strokes_cross, outline_is_partial=is_partial)


def _has_stroke_outside(polyp_strokes: np.ndarray, mask: np.ndarray) -> bool:
    pieces = cv2.connectedComponents(polyp_strokes.astype(np.uint8))[1][polyp_strokes]
    return bool((np.bincount(pieces, ~mask[polyp_strokes]) > _STRAY_SHARE * np.bincount(pieces)).any())
