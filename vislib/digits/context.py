"""Settle what a blob's shape leaves open, by its neighbours: 1 or /, 0 or O, × or x."""

import re
from itertools import pairwise

import cv2
import numpy as np
from scipy.special import expit

from vislib.digits.blobs import Blob
from vislib.digits.layout import along_and_down
from vislib.digits.network import MARKS
from vislib.digits.signs import Mark, elongation

LETTER = MARKS.index("?")
LOOKALIKES = "012569×()"  # of o, l, z, s, b, g, x and c


def name_lines(
    lines: list[list[Blob]], beliefs: dict[Blob, np.ndarray], slope: float
) -> list[list[Mark]]:
    """Weigh each belief by what is likely in that place."""
    letters = [beliefs[blob][LETTER] > 0.7 for line in lines for blob in line]
    # On a page of digits, an odd shape is more likely a badly written digit than a letter.
    letter_weight = min(1, 0.2 + 3 * np.mean(letters or 0))
    named = []
    for line in lines:
        text = "".join(MARKS[beliefs[blob].argmax()] for blob in line)
        heights = np.array([blob.height for blob in line])
        tops = along_and_down(np.array([blob.centre for blob in line]), slope)[1] - heights / 2
        height, marks = np.percentile(heights, 70), []
        for index, blob in enumerate(line):
            weights, belief = np.ones(len(MARKS)), beliefs[blob]
            # Small letters and signs start lower than their neighbours.
            lower = tops[index] - tops[max(0, index - 2) : index + 3].min() > 0.25 * height
            weights[:10], weights[LETTER] = 0.2 if lower else 1, letter_weight
            # A 1 is often a little curved, but brackets come in pairs, and stand tall.
            if not re.search(r"\(.+\)", text) and blob.height < 1.2 * height:
                weights[[MARKS.index("("), MARKS.index(")")]] = 0.05
            best = (belief * weights).argmax() if belief.sum() > 0.1 else LETTER
            marks.append(Mark(blob, MARKS[best], float(belief[best])))
        named.append(marks)
    return named


def lean(blob: Blob) -> float:
    """How many degrees to the right its ink leans."""
    moments = cv2.moments(blob.ink)
    return float(np.degrees(np.arctan2(-moments["mu11"], moments["mu02"])))


def find_slashes(line: list[Mark]) -> list[Mark]:
    """A slash is a straight stroke that leans further, or stands taller, than the digits."""
    digits = [mark.blob for mark in line if mark.label in "023456789"]
    strokes = [
        index
        for index, mark in enumerate(line[1:-1], start=1)
        if mark.label in "1()" and elongation(mark.blob) > 4.5 - (mark.label == "1")
    ]
    if not strokes:
        return line
    digits = digits or [min((mark.blob for mark in line if mark.label not in ".,-="), key=lean)]
    usual = np.median([lean(blob) for blob in digits[:20]]).clip(0, 40 if len(digits) > 2 else 20)
    height, line = np.median([blob.height for blob in digits]), list(line)
    for index in strokes:
        blob, label, confidence = line[index]
        further = lean(blob) - usual
        slash = expit(6 * (further / 24 + (blob.height / height - 1) / 0.45 - 1)) * (further > 5)
        if label == "1" or (further > 15 and elongation(blob) > 7):  # else it is a bracket
            chances = {label: confidence * (1 - slash), "/": slash}
            label = "/" if slash > 0.5 else label
            line[index] = Mark(blob, label, chances[label])
    return line


def find_spaces(lines: list[list[Mark]]) -> set[Blob]:
    """The blobs that follow a gap which is wide, both for their size and for this writer."""
    gaps = {}
    for line in lines:
        height = np.percentile([mark.blob.height for mark in line], 70)
        for first, second in pairwise(mark.blob for mark in line):
            # A narrow mark, such as a 1, is given as much room as the others.
            widths = sum(max(blob.width, 0.4 * height) for blob in (first, second))
            gaps[second] = (
                np.hypot(*np.subtract(second.centre, first.centre)) - widths / 2
            ) / height
    usual = np.percentile([*gaps.values()], 35) if gaps else 0
    return {blob for blob, gap in gaps.items() if gap > min(2.5, max(0.5, 1.8 * usual + 0.2))}


def find_words(line: list[Mark], spaces: set[Blob]) -> list[Mark]:
    """Among letters, a ring is an o. And a cross with nothing to multiply is an x."""
    words: list[list[Mark]] = []
    for mark in line:
        words += [[]] if mark.blob in spaces or not words else []
        words[-1].append(mark)
    labels = ""
    for word in words:
        text = "".join(mark.label for mark in word)
        if text.count("?") >= max(2, len(text) / 3):
            run = rf"(?<![\d.,])[{LOOKALIKES}]{{1,2}}(?![\d,])"
            text = re.sub(run, lambda found: "?" * len(found[0]), text)
        labels += text
    labels = re.sub(r"(?<![\d)?])×|×(?![\d(.?-])", "?", labels)
    return [mark._replace(label=label) for mark, label in zip(line, labels, strict=True)]
