"""Drawing a mask on its frame."""

import cv2
import numpy as np

_GREEN = (0, 255, 96)  # the colour that mucosa least resembles


def draw_overlay(rgb: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """The frame with an outline around each polyp, which leaves its surface as it is."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    thickness = max(round(max(mask.shape) / 300), 1)
    return cv2.drawContours(rgb.copy(), contours, -1, _GREEN, thickness, cv2.LINE_AA)
