"""Decide which photos count as one piece of evidence, and so must stay on one side of a split.

Near copies of one class do, since a model could name each by remembering another. There are two
exceptions, in which photos look alike for a reason that gives no label away.
"""

import numpy as np
from scipy.cluster.hierarchy import DisjointSet

from vislib.folders.duplicates import Duplicates, closest_earlier, number_groups
from vislib.folders.likeness import aligned_detail, cosine, detail, grey, quarter_turn, unit_rows

SAME_CHANGE, SAME_DRAWING = 0.7, 0.97  # likenesses
FAINT = 20  # the size of a change to a scene that is no more than the camera's noise


def find_groups(
    thumbnails: np.ndarray, found: Duplicates, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Group numbers for the pieces of evidence, and for the photos that are truly copies."""
    copies, sets = found.copies.copy(), DisjointSet(range(len(labels)))
    originals = found.identical == np.arange(len(labels))
    scenes, counts = np.unique(found.near_copies[originals], return_counts=True)
    class_sizes = np.bincount(labels[originals])
    for scene in scenes[counts > 1]:
        everyone = np.flatnonzero(found.near_copies == scene)
        members = everyone[originals[everyone]]
        sizes = np.bincount(labels[members], minlength=len(class_sizes))
        large = len(members) >= 3 and (sizes > class_sizes / 4).any()
        if large and np.median([_plainness(thumbnails[one]) for one in members[:50]]) > 0.5:
            # Any two circles on a plain ground can be stretched to match, so allow no stretching.
            rows, least = _drawings(thumbnails[members]), SAME_DRAWING
        elif (sizes >= 3).sum() > 1:
            # A scene that several classes share is a fixed camera's. What matters is what changes.
            rows, least = [_changes(thumbnails[members])], SAME_CHANGE
        else:
            for label in sizes.nonzero()[0]:
                first, *others = members[labels[members] == label].tolist()
                for other in others:
                    sets.merge(first, other)
            continue
        copies[everyone] = found.identical[everyone]
        for label in sizes.nonzero()[0]:
            kin = labels[members] == label
            places, views = members[kin].tolist(), [view[kin] for view in rows]
            for photo, [other] in closest_earlier([(view, views[0]) for view in views], 1):
                if max(view[photo] @ views[0][other] for view in views) > least:
                    sets.merge(places[photo], places[other])
    for photo, original in enumerate(copies.tolist()):
        sets.merge(photo, original)
    return number_groups(sets), copies


def _plainness(thumbnail: np.ndarray) -> float:
    """The share of the picture that is within a shade or two of one colour."""
    return float((abs(thumbnail - np.median(thumbnail, axis=(0, 1))).max(axis=-1) < 6).mean())


def _drawings(thumbnails: np.ndarray) -> list[np.ndarray]:
    details = [detail(grey(one)) for one in thumbnails]
    return [
        unit_rows(np.stack([quarter_turn(one, way).ravel() for one in details])) for way in range(8)
    ]


def _changes(thumbnails: np.ndarray) -> np.ndarray:
    """A row for each frame: how its detail differs from that of the usual frame."""
    first = grey(thumbnails[0])
    outline, frames = first - first.mean(), []
    for pixels in map(grey, thumbnails):
        ways = [grey(quarter_turn(pixels, way)) for way in range(8)]
        upright = max(ways, key=lambda one: cosine(outline, one - one.mean()))
        moved = aligned_detail(first, upright)
        frames.append((detail(upright) if moved is None else moved)[2:-2, 2:-2].ravel())
    rows = np.stack(frames)
    usual = np.median(rows, axis=0)
    usual /= np.linalg.norm(usual) + 1e-6
    rows -= np.outer(rows @ usual, usual)  # however brightly the scene was lit
    return rows / np.sqrt((rows**2).sum(axis=1, keepdims=True) + FAINT**2)
