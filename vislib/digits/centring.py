"""Make a patch of ink look like one of MNIST's digits."""

import cv2
import numpy as np

PEN = 0.1  # MNIST's strokes are at least about a tenth as wide as its digits are tall


def pen_width(ink: np.ndarray) -> float:
    solid = (ink > ink.max() // 3).view(np.uint8)
    outlines, _ = cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    # A stroke's area is its width times its length, and its outline is twice its length.
    return 2 * np.count_nonzero(solid) / (1 + sum(cv2.arcLength(line, True) for line in outlines))


def thicken(ink: np.ndarray) -> np.ndarray:
    """Widen a fine pen's strokes, which would otherwise fade to nothing when shrunk."""
    radius = round((PEN * max(ink.shape) - pen_width(ink)) / 2)
    if radius < 1:
        return ink
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2)
    return cv2.dilate(
        cv2.copyMakeBorder(ink, radius, radius, radius, radius, cv2.BORDER_CONSTANT), disc
    )


def fit_inside(ink: np.ndarray, side: int) -> np.ndarray:
    """Resize so that the longer side is `side`, keeping the shape."""
    scale = side / max(ink.shape)
    size = [max(1, round(length * scale)) for length in ink.shape[::-1]]
    return cv2.resize(ink, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR)


def centre_digit(ink: np.ndarray) -> np.ndarray:
    """Fit tightly cropped ink in 20 x 20 pixels, with its centre of mass amid 28 x 28."""
    small = fit_inside(thicken(fit_inside(ink.astype(np.float32), 60)), 20)
    small *= 255 / max(small.max(), 1e-6)
    moments = cv2.moments(small)
    x, y = (moments[name] / max(moments["m00"], 1e-6) for name in ("m10", "m01"))
    move = np.array([[1, 0, round(14 - x)], [0, 1, round(14 - y)]], np.float32)
    return cv2.warpAffine(small, move, (28, 28), flags=cv2.INTER_NEAREST).astype(np.uint8)
