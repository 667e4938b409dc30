"""Find the photos that show the same picture, so that a split can keep them together.

A *copy* is the same picture, perhaps resized or saved again. A *near copy* has also been trimmed,
mirrored or brightened, or is the next shot of a burst. Both are judged on thumbnails.
"""

from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image
from scipy.cluster.hierarchy import DisjointSet

THUMBNAIL_SIDE = 40
CANDIDATES = 3  # how many lookalikes of each photo get a close look
COPY_DIFFERENCE = 20  # the most that saving again changes any patch, out of 255
COPY_LIKENESS = 0.9
MOST_VERSIONS = 10  # more are frames from a fixed camera, whose small differences may matter
NEAR_LIKENESS = 0.55  # in the weather photos, unrelated pairs stay below 0.5


class Duplicates(NamedTuple):
    """Two group numbers for each photo. A group is numbered after its first photo."""

    copies: np.ndarray
    near_copies: np.ndarray  # which include the copies


def thumbnail(picture: Image.Image) -> np.ndarray:
    """The whole picture, squashed to a small square."""
    return np.asarray(picture.resize((THUMBNAIL_SIDE,) * 2, Image.Resampling.BILINEAR))


def find_duplicates(thumbnails: np.ndarray) -> Duplicates:
    copies, near_copies = np.arange(len(thumbnails)), DisjointSet(range(len(thumbnails)))
    firsts: dict[bytes, int] = {}
    identical = np.array(
        [firsts.setdefault(sha256(one).digest(), n) for n, one in enumerate(thumbnails)]
    )
    for photo, distances in enumerate(_distances_to_earlier(thumbnails)):
        if identical[photo] < photo:
            copies[photo] = copies[identical[photo]]
            near_copies.merge(photo, int(identical[photo]))
            continue
        # Originals stand for their copies, which could otherwise crowd out every other candidate.
        originals = np.flatnonzero(copies[:photo] == np.arange(photo))
        closest = distances[:, originals].min(axis=0)
        count = min(CANDIDATES, len(originals))
        for other in originals[np.argpartition(closest, np.arange(count))[:count]].tolist():
            mirrored = distances[1, other] < distances[0, other]
            first, second = thumbnails[photo], thumbnails[other]
            if is_copy(first, second):
                copies[photo] = other
                near_copies.merge(photo, other)
                break
            if likeness_once_aligned(first[:, ::-1] if mirrored else first, second) > NEAR_LIKENESS:
                near_copies.merge(photo, other)
    groups = np.empty_like(copies)
    for members in near_copies.subsets():
        groups[list(members)] = min(members)
    # Where a picture has too many versions, only its identical ones still count as copies.
    versions = np.bincount(copies[np.unique(identical)], minlength=len(copies))
    return Duplicates(np.where(versions[copies] > MOST_VERSIONS, identical, copies), groups)


def is_copy(first: np.ndarray, second: np.ndarray) -> bool:
    difference = np.abs(_shrink(first, 10) - _shrink(second, 10)).max()
    if difference > COPY_DIFFERENCE:
        return False
    # Two pages of text are also close in every patch, but their details do not vary together.
    return _likeness(*(_detail(_grey(_shrink(one, 20))) for one in (first, second))) > COPY_LIKENESS


def likeness_once_aligned(first: np.ndarray, second: np.ndarray) -> float:
    """Stretch and slide the second thumbnail onto the first, then compare their fine detail."""
    first, second = _grey(first), _grey(second)
    warp = np.eye(2, 3, dtype=np.float32)
    patience = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 1e-3)
    try:
        _, fitted = cv2.findTransformECC(first, second, warp, cv2.MOTION_AFFINE, patience)
    except cv2.error:  # OpenCV's way of saying that nothing lines up
        return 0.0
    moved = cv2.warpAffine(
        _detail(second), fitted, first.shape, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    # Keeping only the signs stops one bright sun from outvoting the rest of the picture.
    return _likeness(np.tanh(_detail(first) / 2), np.tanh(moved / 2))


def _distances_to_earlier(thumbnails: np.ndarray) -> Iterator[np.ndarray]:
    """For each photo, a rough distance to every earlier one: a row as it is, and a row mirrored."""
    rough = np.stack([_shrink(one, 8) for one in thumbnails]) - 128
    plain, mirrored = (view.reshape(len(rough), -1) for view in (rough, rough[:, :, ::-1]))
    lengths = (plain**2).sum(axis=1)
    for start in range(0, len(rough), 256):  # in blocks, since all pairs would not fit in memory
        stop = start + 256
        products = np.stack([view[start:stop] @ plain[:stop].T for view in (plain, mirrored)], 1)
        yield from lengths[start:stop, None, None] + lengths[:stop] - 2 * products


def _shrink(pixels: np.ndarray, side: int) -> np.ndarray:
    return cv2.resize(pixels.astype(np.float32), (side, side), interpolation=cv2.INTER_AREA)


def _grey(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2GRAY)


def _detail(grey: np.ndarray) -> np.ndarray:
    return grey - cv2.GaussianBlur(grey, (5, 5), 0)


def _likeness(first: np.ndarray, second: np.ndarray) -> float:
    """1 for patterns that rise and fall together, and about 0 for unrelated ones."""
    return float(np.vdot(first, second) / (np.linalg.norm(first) * np.linalg.norm(second) + 1e-6))
