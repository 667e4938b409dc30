"""Recognise a photo that was cut from another, by looking at the other through several windows."""

from collections.abc import Iterator
from itertools import product

import cv2
import numpy as np

from vislib.folders.likeness import THUMBNAIL_SIDE, agreement, aligned_detail, detail, grey, shrink

# Each is (top, left, side) in a thumbnail. The smallest shows two fifths of the photo's area.
STEPS = {34: 3, 31: 3, 28: 4, 25: 5}
STARTS = {side: range(0, THUMBNAIL_SIDE - side + 1, step) for side, step in STEPS.items()}
WINDOWS = [(*corner, side) for side in STARTS for corner in product(STARTS[side], repeat=2)]
ROUGH = 8  # pixels a side, for the first look


def _shrinking(start: int, side: int) -> np.ndarray:
    """A matrix that cuts this stretch out of a line of pixels, and shrinks it."""
    stretch = np.eye(THUMBNAIL_SIDE, dtype=np.float32)[start : start + side]
    return cv2.resize(stretch, (THUMBNAIL_SIDE, ROUGH), interpolation=cv2.INTER_AREA)


def _rough(greys: np.ndarray, windows: list[tuple[int, ...]]) -> np.ndarray:
    """Unit rows as (window, photo, value), without the broad shading that many photos share."""
    down, across = (np.stack([_shrinking(one[axis], one[2]) for one in windows]) for axis in (0, 1))
    small = down[:, None] @ greys @ across[:, None].mT
    blur = cv2.blur(np.eye(ROUGH, dtype=np.float32), (1, 5), borderType=cv2.BORDER_REPLICATE)
    rows = (small - blur @ small @ blur.T).reshape(*small.shape[:2], ROUGH**2)
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-3)


def likely_parts(thumbnails: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """A photo, one that may be a part of it, and the number of the window that shows that part."""
    greys = np.stack([grey(one) for one in thumbnails])
    [parts] = _rough(greys, [(0, 0, THUMBNAIL_SIDE)])
    best, wholes = np.zeros((2, len(parts)), np.float32), np.zeros((2, len(parts)), int)
    for start in range(0, len(parts), 64):  # in blocks: all pairs would not fit in memory
        matches = np.zeros((len(block := greys[start : start + 64]), len(parts)), np.float32)
        for rows in _rough(block, WINDOWS):
            np.maximum(matches, rows @ parts.T, out=matches)
        np.fill_diagonal(matches[:, start:], 0)
        places = np.vstack([wholes, start + np.indices(matches.shape)[0]])
        kept = np.argpartition(-(matches := np.vstack([best, matches])), 1, axis=0)[:2]
        best, wholes = (np.take_along_axis(one, kept, axis=0) for one in (matches, places))
    pairs = np.column_stack([wholes[best > 0.8], np.nonzero(best > 0.8)[1]])
    for some in np.split(pairs, range(256, len(pairs), 256)):
        windows = (_rough(greys[some[:, 0]], WINDOWS) * parts[some[:, 1]]).sum(axis=2)
        yield from zip(*some.T.tolist(), windows.argmax(axis=0).tolist(), strict=True)


def likeness_once_cut(whole: np.ndarray, part: np.ndarray, window: int) -> float:
    """Start from the window, stretch and slide it onto the part, and compare their fine detail."""
    top, left, side = WINDOWS[window]
    moved = aligned_detail(part := shrink(grey(part), side), grey(whole), (left, top))
    return 0.0 if moved is None else agreement(detail(part), moved)
