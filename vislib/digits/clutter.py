"""Tell writing from a photo of something else, whose twigs and streaks also make blobs."""

import cv2
import numpy as np

from vislib.digits.blobs import Blob, quarter_turned
from vislib.digits.centring import pen_width
from vislib.digits.ink import square
from vislib.digits.signs import Mark


def without_clutter(
    lines: list[list[Mark]], ink: np.ndarray, strokes: np.ndarray, turns: int
) -> list[list[Mark]]:
    """Writing has bare paper around it. The less clear its shapes, the barer that must be."""
    bare = cv2.dilate(strokes, square(5)) == 0

    def busyness(blob: Blob) -> float:
        blob, reach = quarter_turned(blob, turns), max(blob.ink.shape) // 3 + 3
        rows = slice(max(0, blob.top - reach), blob.bottom + reach)
        columns = slice(max(0, blob.left - reach), blob.right + reach)
        around = ink[rows, columns][bare[rows, columns]]
        return np.percentile(around, 90) / blob.ink.max() if len(around) else 0

    def is_writing(line: list[Mark]) -> bool:
        some = sorted(line, key=lambda mark: -mark.blob.height)[:5]
        return bool(
            np.median([busyness(mark.blob) for mark in some]) < 0.12 + 0.25 * _clarity(line)
        )

    lines = list(filter(is_writing, lines))
    if not (marks := [mark for line in lines for mark in line]):
        return []
    confidence = np.mean([mark.confidence for mark in marks])
    share = sum(np.count_nonzero(mark.blob.ink) for mark in marks) / np.count_nonzero(strokes)
    if _clarity(marks) > 0.5:
        return lines
    thick = (
        np.median([pen_width(one.blob.ink) / max(one.blob.ink.shape) for one in marks[:30]]) > 0.17
    )
    doubtful = confidence < (0.75 if thick else 0.45) or (share < 0.2 and _clarity(marks) < 0.3)
    streaks = len(lines) > 3 and np.mean([mark.label == "1" for mark in marks]) > 0.8
    return [] if doubtful or streaks else lines


def _clarity(marks: list[Mark]) -> float:
    """Any streak looks like a 1, and any scribble like a letter, so those add nothing."""
    return float(np.mean([mark.confidence * (mark.label in "023456789+×") for mark in marks]))
