"""How alike two thumbnails are, once one has been laid over the other."""

from hashlib import sha256

import cv2
import numpy as np
from PIL import Image

THUMBNAIL_SIDE = 40
COPY_DIFFERENCE = 20  # the most that saving again changes any patch, out of 255
COPY_LIKENESS = 0.9


def thumbnail(picture: Image.Image) -> np.ndarray:
    """The whole picture, squashed to a small square."""
    return np.asarray(picture.resize((THUMBNAIL_SIDE,) * 2, Image.Resampling.BILINEAR))


def checksum(pixels: np.ndarray) -> str:
    return sha256(pixels.tobytes()).hexdigest()[:16]


def is_copy(first: np.ndarray, second: np.ndarray) -> bool:
    difference = np.abs(shrink(first, 10) - shrink(second, 10)).max()
    if difference > COPY_DIFFERENCE:
        return False
    # Two pages of text are also close in every patch, but their details do not vary together.
    return cosine(*(detail(grey(shrink(one, 20))) for one in (first, second))) > COPY_LIKENESS


def likeness_once_aligned(first: np.ndarray, second: np.ndarray) -> float:
    """Stretch and slide the second thumbnail onto the first, then compare their fine detail."""
    first, second = grey(first), grey(second)
    moved = aligned_detail(first, second)
    return 0.0 if moved is None else agreement(detail(first), moved)


def agreement(first: np.ndarray, second: np.ndarray) -> float:
    """Keeping little but the signs of two details stops one bright sun from outvoting the rest."""
    return cosine(np.tanh(first / 2), np.tanh(second / 2))


def aligned_detail(
    first: np.ndarray, second: np.ndarray, start: tuple[int, int] = (0, 0)
) -> np.ndarray | None:
    """The second's detail where it lies best on the first, or None if nothing lines up."""
    warp = np.array([[1, 0, start[0]], [0, 1, start[1]]], np.float32)
    patience = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-3)
    try:
        _, fitted = cv2.findTransformECC(first, second, warp, cv2.MOTION_AFFINE, patience)
    except cv2.error:
        return None
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(detail(second), fitted, first.shape, flags=flags)


def quarter_turn(pixels: np.ndarray, way: int) -> np.ndarray:
    """One of the eight ways to lay a square down: four turns, each also mirrored."""
    return np.rot90(pixels[:, ::-1] if way >= 4 else pixels, way % 4)


def shrink(pixels: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(pixels.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)


def grey(pixels: np.ndarray) -> np.ndarray:
    pixels = np.ascontiguousarray(pixels, np.float32)
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels


def detail(pixels: np.ndarray) -> np.ndarray:
    return pixels - cv2.GaussianBlur(pixels, (5, 5), 0)


def cosine(first: np.ndarray, second: np.ndarray) -> float:
    """1 for patterns that rise and fall together, and about 0 for unrelated ones."""
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6))


def unit_rows(rows: np.ndarray) -> np.ndarray:
    """Each row with a mean of 0 and a length of 1, which brightness and contrast do not change."""
    rows = rows - rows.mean(axis=-1, keepdims=True)
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-6)
