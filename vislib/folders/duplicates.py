"""Find the photos that show the same picture, so that a split can keep them together.

A *copy* is the same picture, perhaps resized or saved again. A *near copy* has also been turned,
cropped, framed, mirrored, darkened or made grey, or is the next shot of a burst. Both are judged on
thumbnails: rough numbers pick a few other photos for each one, and those get a close look.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from vislib.folders import crops, rings
from vislib.folders.likeness import (
    checksum,
    grey,
    is_copy,
    likeness_once_aligned,
    quarter_turn,
    shrink,
    thumbnail,
    unit_rows,
)
from vislib.folders.thumbnails import Thumbnails

__all__ = ["Duplicates", "find_duplicates", "likeness_once_aligned", "thumbnail"]

NEAR_LIKENESS = 0.55  # in the weather photos, unrelated pairs stay below 0.5
CUT_LIKENESS = 0.65  # a part has fewer pixels, so luck reaches further


class Duplicates(NamedTuple):
    """Three group numbers for each photo. A group is numbered after its first photo."""

    identical: np.ndarray  # to the last pixel of the thumbnail
    copies: np.ndarray  # which include those
    near_copies: np.ndarray  # which include the copies


def find_duplicates(photos: Thumbnails | np.ndarray) -> Duplicates:
    """Thumbnails in a plain array are taken to be of square photos."""
    if isinstance(photos, np.ndarray):
        photos = Thumbnails(photos, np.ones(len(photos)), np.arange(len(photos)))
    thumbnails, owners, count = photos.pixels, photos.owners, photos.owners.max() + 1
    firsts: dict[str, int] = {}
    identical = np.array([firsts.setdefault(checksum(thumbnails[n]), n) for n in range(count)])
    distinct, framed = np.flatnonzero(identical[owners] == owners), {*owners[count:].tolist()}
    copies, near = np.arange(count), DisjointSet(range(count))

    def worth_a_look(photo: int, other: int) -> bool:
        # Two frames would match whatever they held, so only their insides are compared.
        return not ({photo, other} <= framed or near.connected(owners[photo], owners[other]))

    for photo, other, way in _lookalikes(thumbnails, distinct):
        first, second = quarter_turn(thumbnails[photo], way), thumbnails[other]
        unclaimed = way == 0 and photo < count and copies[photo] == photo
        if unclaimed and is_copy(first, thumbnails[copies[other]]):
            copies[photo] = copies[other]
            near.merge(photo, other)
        if worth_a_look(photo, other) and likeness_once_aligned(first, second) > NEAR_LIKENESS:
            near.merge(owners[photo], owners[other])
    for *pair, turn in _turned_lookalikes(thumbnails, photos.shapes, distinct):
        turned = thumbnails[pair], photos.shapes[pair], turn
        if worth_a_look(*pair) and rings.likeness_once_turned(*turned) > NEAR_LIKENESS:
            near.merge(*owners[pair])
    for *places, window in crops.likely_parts(thumbnails[distinct]):
        whole, part = thumbnails[both := distinct[places]]
        if worth_a_look(*both) and crops.likeness_once_cut(whole, part, window) > CUT_LIKENESS:
            near.merge(*owners[both])
    return Duplicates(identical, copies[identical], number_groups(near)[identical])


def number_groups(sets: DisjointSet) -> np.ndarray:
    groups = np.empty(len(sets), np.int64)
    for members in sets.subsets():
        groups[list(members)] = min(members)
    return groups


def closest_earlier(
    views: Sequence[tuple[np.ndarray, np.ndarray]], count: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Each photo with the `count` earlier ones whose rows give the largest product, in any view.

    Looking only back joins a whole burst, whose shots might otherwise pair off among themselves.
    """
    for start in range(0, len(views[0][0]), 256):  # in blocks: all pairs would not fit in memory
        stop, best = start + 256, -np.inf
        for rows, columns in views:
            best = np.maximum(best, rows[start:stop] @ columns[:stop].T, dtype=np.float32)
        for photo, products in enumerate(np.asarray(best), start):
            if some := min(count, photo):
                yield photo, np.argpartition(-products[:photo], np.arange(some))[:some]


def _lookalikes(thumbnails: np.ndarray, which: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """Pairs that are alike in colour, or in light and shade, with the `quarter_turn` to try."""
    rough = np.stack([shrink(thumbnails[one], 8) for one in which]) - 128
    shades = np.stack([grey(one) for one in rough])
    turns = [
        unit_rows(np.stack([quarter_turn(one, way).ravel() for one in shades])) for way in range(8)
    ]
    plain, mirrored = (view.reshape(len(rough), -1) for view in (rough, rough[:, :, ::-1]))
    # With this extra column, the largest product belongs to the smallest distance.
    lengths = np.column_stack([plain, -(plain**2).sum(axis=1) / 2])
    colours = [
        (np.pad(view, [(0, 0), (0, 1)], constant_values=1), lengths) for view in (plain, mirrored)
    ]
    by_colour = closest_earlier(colours, 3)
    by_shade = closest_earlier([(view, turns[0]) for view in turns], 3)
    for (photo, first), (_, second) in zip(by_colour, by_shade, strict=True):
        own = np.stack([view[photo] for view in turns])
        for other in dict.fromkeys([*first, *second]):
            matches = own @ turns[0][other]
            if other in first or matches.max() > 0.7:
                upright = matches[0] > matches.max() - 0.01  # as a symmetrical picture may be
                yield int(which[photo]), int(which[other]), 0 if upright else int(matches.argmax())


def _turned_lookalikes(
    thumbnails: np.ndarray, shapes: np.ndarray, which: np.ndarray
) -> Iterator[tuple[int, int, int]]:
    waves = np.stack([rings.ring_waves(thumbnails[one], shapes[one]) for one in which])
    rows = [rings.signatures(waves, zoom) for zoom in range(rings.ZOOMS)]
    views = [(rows[first], rows[second]) for first, second in rings.ZOOM_PAIRS]
    for photo, others in closest_earlier(views, 12):
        matches, turns = rings.best_turns(waves[photo], waves[others])
        for best in np.argsort(-matches)[:2]:
            if matches[best] > 0.7:
                yield int(which[photo]), int(which[others[best]]), int(turns[best])
