"""Find the sheet of paper on a desk, whose pattern would otherwise be read as ink."""

import cv2
import numpy as np

from vislib.digits.ink import shrunk, square


def largest_plain_shape(mask: np.ndarray) -> np.ndarray | None:
    """The outline of the mask's largest region, if it is broad and has no dents or large holes."""
    mask = cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, square(15))
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines:
        return None
    outline = max(outlines, key=cv2.contourArea)
    hull = cv2.convexHull(outline)
    shape = cv2.fillConvexPoly(np.zeros_like(mask), hull, (1,))
    sides = cv2.minAreaRect(hull)[1]
    solid = cv2.contourArea(outline) > 0.95 * cv2.contourArea(hull) and mask[shape > 0].mean() > 0.8
    # The paper inside a bold 0 is plain too, but then there is more of it in the corners.
    alone = mask[shape == 0].sum() < 0.5 * mask[shape > 0].sum()
    broad = min(sides) > max(sides) / 4 and 0.03 < shape.mean() < 0.9
    return shape if solid and alone and broad else None


def is_sheet(shape: np.ndarray, small: np.ndarray, smooth: np.ndarray) -> bool:
    """Being brighter is not enough, since the rest may be the same sheet in shadow.

    A sheet has a sharp edge most of the way round, or lies on something much busier than itself.
    """
    rim = shape > cv2.erode(shape, square(3), borderValue=(0,))
    steps = cv2.morphologyEx(smooth, cv2.MORPH_GRADIENT, square(5))
    detail, inside = cv2.absdiff(small, smooth), shape > 0
    sharp = np.mean(steps[rim] > 0.15 * np.median(smooth[inside])) > 0.7
    return bool(sharp or np.median(detail[~inside]) > 2 * np.median(detail[inside]) + 1)


def find_sheet(small: np.ndarray) -> np.ndarray | None:
    smooth = cv2.medianBlur(small, 15)  # without the writing
    levels = [-1.0]
    for _ in range(3):  # raise the level, in case the desk has pale patches
        # Otsu's method finds the level that best divides the values into two groups.
        levels.append(cv2.threshold(smooth[smooth >= levels[-1]], 0, 1, cv2.THRESH_OTSU)[0])
        shape = largest_plain_shape(smooth > levels[-1])
        if shape is not None and is_sheet(shape, small, smooth):
            return shape
    # A blackboard on a pale wall. It must be large and square-cut, unlike a phone or a bold 8.
    board = largest_plain_shape(smooth <= levels[1])
    if board is None or board.mean() < 0.3 or not is_sheet(board, small, smooth):
        return None
    width, height = cv2.minAreaRect(np.argwhere(board).astype(np.int32))[1]
    return board if board.sum() > 0.95 * width * height else None


def crop_to_sheet(grey: np.ndarray) -> tuple[np.ndarray, tuple[int, int]]:
    """The sheet alone and its top left corner, or the whole picture if no desk shows."""
    small = shrunk(grey, 400)
    shape = find_sheet(small)
    if shape is None:
        return grey, (0, 0)
    inside = cv2.resize(cv2.erode(shape, square(3)), grey.shape[::-1])
    left, top, width, height = cv2.boundingRect(inside)
    cleared = np.where(inside, grey, np.uint8(np.median(small[shape > 0])))
    return cleared[top : top + height, left : left + width], (left, top)
