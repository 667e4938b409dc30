"""The digit reader's steps, in order."""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from vislib.digits.blobs import SMALLEST_DIGIT, Blob, find_blobs, quarter_turned
from vislib.digits.clutter import without_clutter
from vislib.digits.combs import find_ticks
from vislib.digits.context import find_spaces, find_words
from vislib.digits.ink import (
    LARGEST,
    dark_on_light,
    even_light,
    find_strokes,
    remove_grain,
    to_grey,
)
from vislib.digits.lines import read_lines
from vislib.digits.network import count_turns, shipped_run
from vislib.digits.rules import erase, find_all_rules, without_rules
from vislib.digits.sheet import crop_to_sheet
from vislib.digits.signs import Mark
from vislib.files import PathLike
from vislib.images import load_image
from vislib.runs import Run


@dataclass(frozen=True)
class Digit:
    """One digit or other mark that was found, with its box as (left, top, right, bottom)."""

    label: str
    confidence: float
    box: tuple[int, ...]  # left, top, right, bottom, in the pixels of the photo as it is shown
    after_space: bool = False


@dataclass(frozen=True)
class Reading:
    """A photo's digits, line by line."""

    lines: list[list[Digit]]

    @property
    def digits(self) -> list[Digit]:
        """All of them, in reading order."""
        return [digit for line in self.lines for digit in line]

    @property
    def text(self) -> str:
        """Their labels, with a line of text for each line of writing."""
        return "\n".join(
            "".join(" " * digit.after_space + digit.label for digit in line) for line in self.lines
        )


def read_digits(photo: PathLike | Image.Image, run: Run | None = None) -> Reading:
    """Read a file or a picture, whichever way up. `run` replaces the network that ships."""
    picture = load_image(photo, at_least=LARGEST * 3 // 4)  # a phone's photo is 4 by 3
    whole, run = to_grey(picture), run or shipped_run()
    sheet, corner = crop_to_sheet(whole)
    ink, grain = remove_grain(even_light(dark_on_light(sheet)))
    rules = find_all_rules(ink, grain)
    ink = erase(ink, find_ticks(ink, grain, rules))
    attempts = [_read_page(writing, grain, run) for writing in without_rules(ink, grain, rules)]
    lines, turns = max(attempts, key=lambda attempt: _ink_explained(attempt[0]))
    spaces, scale = find_spaces(lines), np.divide(picture.info["full_size"], whole.shape[::-1])

    def describe(mark: Mark) -> Digit:
        blob = quarter_turned(mark.blob, turns)
        box = np.add([[blob.left, blob.top], [blob.right, blob.bottom]], corner) * scale
        sides = tuple(round(side) for side in box.flat)
        return Digit(mark.label, float(mark.confidence), sides, mark.blob in spaces)

    return Reading([[*map(describe, find_words(line, spaces))] for line in lines])


def _read_page(writing: np.ndarray, grain: float, run: Run) -> tuple[list[list[Mark]], int]:
    """The lines, set upright, and the quarter turns that would put them back as they were."""
    strokes = find_strokes(writing, grain)
    blobs: list[Blob] = find_blobs(writing, strokes)
    turns, beliefs = count_turns([x for x in blobs if max(x.ink.shape) >= SMALLEST_DIGIT], run)
    lines = read_lines([quarter_turned(blob, -turns) for blob in blobs], beliefs, run)
    return without_clutter(lines, writing, strokes, turns), turns


def _ink_explained(lines: list[list[Mark]]) -> float:
    marks = [mark for line in lines for mark in line]
    return sum(
        one.confidence * one.blob.ink.sum() * (0.5 if one.label == "?" else 1) for one in marks
    )
