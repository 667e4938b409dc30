"""Put blobs in reading order, even when the lines slope."""

import cv2
import numpy as np

from vislib.digits.blobs import Blob, cropped


def along_and_down(centres: np.ndarray, slope: float) -> tuple[np.ndarray, np.ndarray]:
    """Each (x, y) centre, measured along lines that descend at `slope` degrees, and across them."""
    x, y = centres.T
    cos, sin = np.cos(np.radians(slope)), np.sin(np.radians(slope))
    return x * cos + y * sin, y * cos - x * sin


def find_slope(blobs: list[Blob], height: float) -> float:
    """The direction in which the most pairs of blobs line up. In doubt, level wins."""
    centres = np.array([blob.centre for blob in blobs])
    reaches = np.linspace(0.1, 0.5, 5)[:, np.newaxis] * height

    def alignment(slope: float) -> float:
        down = np.sort(along_and_down(centres, slope)[1])
        pairs = (
            down.searchsorted(down + reaches).sum() / len(reaches) - len(down) * (len(down) + 1) / 2
        )
        return (pairs + 0.5) * (1 - abs(slope) / 100)

    return max(range(-45, 46), key=alignment)


def order_lines(blobs: list[Blob], height: float, slope: float) -> list[list[Blob]]:
    """Sweep from left to right, adding each blob to the line that is heading towards it."""
    along, down = along_and_down(np.array([blob.centre for blob in blobs]), slope)
    lines: list[list[int]] = []
    levels: list[float] = []  # where each line has got to, so that it may wander
    for index in along.argsort():
        distances = np.abs(np.array(levels) - down[index])
        if lines and distances.min() < 0.75 * max(height, blobs[index].height):
            nearest = distances.argmin()
            lines[nearest].append(index)
            levels[nearest] = (levels[nearest] + down[index]) / 2
        else:
            lines.append([index])
            levels.append(down[index])
    lines.sort(key=lambda line: down[line].mean())
    return [[blobs[index] for index in line] for line in lines]


def turned(ink: np.ndarray, slope: float) -> np.ndarray:
    """Stand a digit from a sloping line upright."""
    if slope == 0:
        return ink
    height, width = ink.shape
    side = int(np.hypot(height, width)) + 2
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), slope, 1)
    turn[:, 2] += (side - width) / 2, (side - height) / 2
    return cropped(cv2.warpAffine(ink, turn, (side, side))).ink
