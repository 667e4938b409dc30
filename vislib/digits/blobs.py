"""Connected patches of ink, and which of them belong to the writing."""

from collections.abc import Container
from dataclasses import dataclass

import cv2
import numpy as np

from vislib.errors import VislibError

MOST_BLOBS = 10_000  # a page crammed with small writing holds about 3,000 digits
SMALLEST_DIGIT = 7  # pixels; nobody could read less


@dataclass(frozen=True, eq=False)
class Blob:
    left: int
    top: int
    ink: np.ndarray  # its own ink and no other, cropped tightly

    @property
    def height(self) -> int:
        return self.ink.shape[0]

    @property
    def width(self) -> int:
        return self.ink.shape[1]

    @property
    def right(self) -> int:
        return self.left + self.width

    @property
    def bottom(self) -> int:
        return self.top + self.height

    @property
    def centre(self) -> tuple[float, float]:
        return self.left + self.width / 2, self.top + self.height / 2


def quarter_turned(blob: Blob, turns: int) -> Blob:
    """The blob when the page is given so many quarter turns to the left, about its corner."""
    for _ in range(turns % 4):
        blob = Blob(blob.top, -blob.right, np.ascontiguousarray(np.rot90(blob.ink)))
    return blob


def cropped(ink: np.ndarray, left: int = 0, top: int = 0) -> Blob:
    x, y, width, height = cv2.boundingRect(ink)
    return Blob(left + x, top + y, ink[y : y + height, x : x + width])


def join(blobs: list[Blob]) -> Blob:
    left, top = min(blob.left for blob in blobs), min(blob.top for blob in blobs)
    right, bottom = max(blob.right for blob in blobs), max(blob.bottom for blob in blobs)
    ink = np.zeros((bottom - top, right - left), np.uint8)
    for blob in blobs:
        place = ink[blob.top - top : blob.bottom - top, blob.left - left : blob.right - left]
        np.maximum(place, blob.ink, out=place)
    return Blob(left, top, ink)


def find_blobs(ink: np.ndarray, strokes: np.ndarray) -> list[Blob]:
    _, labels, boxes, _ = cv2.connectedComponentsWithStats(strokes)
    large = np.flatnonzero(boxes[1:, 2:4].max(axis=1, initial=0) >= 3) + 1
    if len(large) > MOST_BLOBS:
        raise VislibError(f"the picture has over {MOST_BLOBS:,} marks, which is the limit")
    blobs = []
    for label in large:
        left, top, width, height, _ = boxes[label].tolist()
        place = np.s_[top : top + height, left : left + width]
        blobs.append(Blob(left, top, ink[place] * (labels[place] == label)))
    return [blob for blob in blobs if not is_sliver(blob, ink.shape[1])] or blobs


def typical_height(blobs: list[Blob], trust: np.ndarray | float = 1.0) -> float:
    """The median height, with tall, dark and trusted blobs counting for more than specks."""
    heights = np.array([blob.height for blob in blobs])
    weights = trust * heights * np.array([float(blob.ink.max()) ** 2 for blob in blobs])
    order = heights.argsort()
    running = weights[order].cumsum()
    return float(heights[order][np.searchsorted(running, running[-1] / 2)])


def could_be_digit(blob: Blob, height: float) -> bool:
    """Is it neither short nor far too tall? Stray lines look like 1s, so they get less leeway."""
    return 0.6 < blob.height / height < (2.4 if blob.width > blob.height / 6 else 1.8)


def is_sliver(blob: Blob, picture_width: int) -> bool:
    """The edge of the sheet, seen along the side of the picture, looks just like a 1."""
    side = blob.ink[:, 0] if blob.left == 0 else blob.ink[:, -1] * (blob.right == picture_width)
    return blob.width < blob.height / 3 and int(np.count_nonzero(side)) > 0.8 * blob.height


def is_rectangle(blob: Blob) -> bool:
    """An empty frame or a whole sheet fills the box around it. Even a 0 leaves the corners."""
    outlines, _ = cv2.findContours(blob.ink, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    _, sides, _ = cv2.minAreaRect(outlines[0])
    return min(sides) > max(sides) / 4 and cv2.contourArea(outlines[0]) > 0.93 * sides[0] * sides[1]


def drop_frames(blobs: list[Blob], digits: list[Blob]) -> list[Blob]:
    """Drop rectangles, and whatever else runs all the way round one of these digits."""
    # With left and top negated, a box lies inside another if all four of its numbers are smaller.
    boxes = np.reshape([(-one.left, -one.top, one.right, one.bottom) for one in digits], (-1, 4))

    def is_frame(blob: Blob) -> bool:
        inside = (boxes < (-blob.left, -blob.top, blob.right, blob.bottom)).all(axis=1)
        for index in np.flatnonzero(inside):
            x, y = (int(at) for at in np.subtract(digits[index].centre, (blob.left, blob.top)))
            sides = blob.ink[y, :x], blob.ink[y, x:], blob.ink[:y, x], blob.ink[y:, x]
            if digits[index].height > 0.3 * blob.height and all(side.any() for side in sides):
                return True
        return blob.height > 3 * SMALLEST_DIGIT and is_rectangle(blob)

    return [blob for blob in blobs if not is_frame(blob)]


def gap(first: Blob, second: Blob) -> float:
    """The shortest distance between their strokes."""
    both = join([first, second])
    empty = np.ones_like(both.ink)
    x, y = first.left - both.left, first.top - both.top
    empty[y : y + first.height, x : x + first.width] = first.ink == 0
    x, y = second.left - both.left, second.top - both.top
    distances = cv2.distanceTransform(empty, cv2.DIST_L2, 3)
    return float(distances[y : y + second.height, x : x + second.width][second.ink > 0].min())


def could_complete(piece: Blob, blob: Blob, height: float) -> float:
    """The gap that may lie between them. Beside a digit, a piece is more likely to be a sign."""
    overlap = min(piece.right, blob.right) - max(piece.left, blob.left)
    high = piece.centre[1] < blob.top + 0.25 * blob.height and piece.width > piece.height
    low = piece.centre[1] > blob.bottom - 0.15 * blob.height and piece.width < 1.3 * piece.height
    if high or (overlap > 0.4 * piece.width and not low):
        return min(0.3 * height, max(piece.ink.shape))  # a speck must almost touch
    return 0 if low else 0.04 * height + 1.5


def gather_pieces(blobs: list[Blob], height: float, whole: Container[Blob] = ()) -> list[Blob]:
    """Give each short piece, such as the bar of a 5, to the nearest blob that it could complete.

    Two blobs that are known to be `whole` stay apart.
    """
    blobs = sorted(blobs, key=lambda blob: blob.height)
    boxes = np.array([(blob.left, blob.top, blob.right, blob.bottom) for blob in blobs], float)
    kept = []
    for index, piece in enumerate(blobs):
        if piece.height < 0.65 * height:
            # Only taller blobs are candidates, and those come later in the list.
            box, others = boxes[index], boxes[index + 1 :]
            overlap = np.minimum(others[:, 2:], box[2:]) - np.maximum(others[:, :2], box[:2])
            extent = np.maximum(others[:, 2:], box[2:]) - np.minimum(others[:, :2], box[:2])
            beside = -0.25 * height if piece.height < 0.45 * height else 0.3 * piece.width
            close = ((overlap > (beside, -0.3 * height)) & (extent < 1.5 * height)).all(axis=1)
            gaps = {}
            for other in np.flatnonzero(close) + index + 1:
                reach = could_complete(piece, blobs[other], height)
                between_boxes = max(0, -overlap[other - index - 1].min())  # quicker than `gap`
                if between_boxes >= reach or (piece in whole and blobs[other] in whole):
                    continue
                if (distance := gap(piece, blobs[other])) < reach:
                    gaps[other] = distance
            if gaps:
                nearest = min(gaps, key=lambda other: gaps[other])
                both = blobs[nearest] = join([piece, blobs[nearest]])
                boxes[nearest] = both.left, both.top, both.right, both.bottom
                continue
        kept.append(piece)
    return kept
