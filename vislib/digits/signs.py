"""Name the small marks of a line. A point, a comma and a speck differ mostly in where they lie."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial import KDTree

from vislib.digits.blobs import Blob, join
from vislib.digits.centring import pen_width
from vislib.digits.layout import along_and_down
from vislib.digits.network import MARKS

SMALLEST = {"+": 0, "×": 0, "1": 0.5, "(": 0.5, ")": 0.5}  # as a share of the line's height


class Mark(NamedTuple):
    blob: Blob
    label: str
    confidence: float


def is_bar(blob: Blob) -> bool:
    return blob.width > 1.8 * blob.height and elongation(blob) > 2.2


def elongation(blob: Blob) -> float:
    sides = np.add(cv2.minAreaRect(cv2.findNonZero(blob.ink))[1], 1)
    return sides.max() / sides.min()


def _is_equals(blob: Blob) -> bool:
    outlines, _ = cv2.findContours(blob.ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    sizes = [cv2.boundingRect(outline)[2:] for outline in outlines]
    return len(sizes) == 2 and all(wide > max(1.8 * tall, 0.5 * blob.width) for wide, tall in sizes)


def darkness(blobs: list[Blob]) -> float:
    return float(np.median([blob.ink.max() for blob in blobs]))


def pair_bars(blobs: list[Blob], height: float) -> list[Blob]:
    """Make one blob of the two bars of each equals sign."""
    bars = [one for one in blobs if 0.2 < one.width / height < 1.5 and is_bar(one)]
    if len(bars) < 2:
        return blobs
    loose, pairs = dict.fromkeys(blobs), []
    for one, other in sorted(KDTree([bar.centre for bar in bars]).query_pairs(0.6 * height)):
        first, second = bars[one], bars[other]
        both = join([first, second])
        if first in loose and second in loose and both.width < 0.72 * (first.width + second.width):
            del loose[first], loose[second]
            pairs.append(both)
    return [*loose, *pairs]


def share_out(
    small: list[Blob], lines: list[list[Blob]], slope: float
) -> tuple[list[list[Blob]], list[Blob]]:
    """The small blobs that lie along each line, and those that are near none."""
    members = [(number, blob) for number, line in enumerate(lines) for blob in line]
    shares: list[list[Blob]] = [[] for _ in lines]
    if not (small and members):
        return shares, small

    def places(blobs: list[Blob]) -> np.ndarray:  # a step along the line counts for little
        along, down = along_and_down(np.array([blob.centre for blob in blobs]), slope)
        return np.column_stack([along / 4, down])

    ours, theirs = places(small), places([blob for _, blob in members])
    strays: list[Blob] = []
    for blob, place, nearest in zip(small, ours, KDTree(theirs).query(ours)[1], strict=True):
        number, neighbour = members[nearest]
        close = abs(place - theirs[nearest]) < np.multiply([0.7, 0.75], neighbour.height)
        (shares[number] if close.all() else strays).append(blob)
    return shares, strays


def name_small(
    small: list[Blob], line: list[Blob], beliefs: dict[Blob, np.ndarray], slope: float
) -> tuple[list[Mark], list[Blob]]:
    """The line's points, commas and dashes; and what is large enough for the network to name."""
    if not small:
        return [], []
    height, dark = np.median([blob.height for blob in line]), darkness(line)
    pen = np.median([pen_width(blob.ink) for blob in line[:5]])
    along, down = along_and_down(np.array([blob.centre for blob in line]), slope)
    halves = np.array([blob.width / 2 for blob in line])
    signs, others, dots = [], [], []
    for blob in small:
        [x], [y] = along_and_down(np.array([blob.centre]), slope)
        drop = (y - np.interp(x, along, down)) / height  # from -0.5 at the top to 0.5 at the foot
        size, clearance = max(blob.ink.shape) / height, (abs(along - x) - halves).min() / height
        belief = beliefs.get(blob, np.zeros(len(MARKS)))
        stroke, strength = max(blob.ink.shape) > 2.2 * pen, min(1, blob.ink.max() / dark)
        if strength < 0.55 or np.count_nonzero(blob.ink) < 0.5 * pen**2:
            continue
        label, long = MARKS[belief.argmax()], elongation(blob) > 1.8
        if size > 0.2 and _is_equals(blob):
            signs += [Mark(blob, "=", strength)] if abs(drop) < 0.7 else []
        elif long and blob.width > 1.3 * blob.height and size > 0.15 and label not in "+=":
            if -0.35 < drop < 0.6 and 0 < clearance < 1.5 and size < 1.5:
                signs.append(Mark(blob, "-", strength))
        elif long and drop > 0.3 and stroke and size > 0.16:
            if x > along[0] and -0.2 < clearance < 0.7:
                signs.append(Mark(blob, ",", strength))
        elif size < 0.28 or (not stroke and size < 0.4):
            if along[0] - halves[0] - 0.5 * height < x < along[-1] and -0.1 < clearance < 0.8:
                dots.append((x / height, drop, Mark(blob, ".", strength)))
        elif belief.max() > 0.3 and abs(drop) < 0.45 and size > SMALLEST.get(label, 0.36):
            others.append(blob)
    while dots:
        x, drop, mark = dots.pop()
        twin = next((one for one in dots if abs(one[0] - x) < 0.15 < abs(one[1] - drop)), None)
        if twin:  # a colon
            dots.remove(twin)
            signs.append(Mark(join([mark.blob, twin[2].blob]), "?", mark.confidence))
        elif drop > (-0.1 if x * height > along[0] else 0.25):  # some write the point halfway up
            signs.append(mark)
    return signs, others
