"""The digit reader's steps, in order."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from vislib.digits.blobs import (
    SMALLEST_DIGIT,
    Blob,
    could_be_digit,
    drop_frames,
    find_blobs,
    gather_pieces,
    typical_height,
)
from vislib.digits.ink import (
    LARGEST,
    dark_on_light,
    even_light,
    find_strokes,
    remove_grain,
    to_grey,
)
from vislib.digits.layout import find_slope, order_lines
from vislib.digits.mending import join_strokes, split_touching
from vislib.digits.network import classify, shipped_run
from vislib.digits.rules import without_rules
from vislib.digits.sheet import crop_to_sheet
from vislib.files import PathLike
from vislib.images import load_image
from vislib.runs import Run


@dataclass(frozen=True)
class Digit:
    """One digit that was found, with its box as (left, top, right, bottom)."""

    label: str
    confidence: float
    box: tuple[int, ...]  # left, top, right, bottom, in the pixels of the upright photo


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
        return "\n".join("".join(digit.label for digit in line) for line in self.lines)


def read_digits(photo: PathLike | Image.Image, run: Run | None = None) -> Reading:
    """Read a file, or an upright picture. `run` replaces the network that ships with vislib."""
    if isinstance(photo, Image.Image):
        picture, size = photo, photo.size
    else:
        picture = load_image(photo, at_least=LARGEST * 3 // 4)  # a phone's photo is 4 by 3
        size = picture.info["full_size"]
    whole = to_grey(picture)
    sheet, corner = crop_to_sheet(whole)
    ink, grain = remove_grain(even_light(dark_on_light(sheet)))
    attempts = [
        read_blobs(find_blobs(writing, find_strokes(writing, grain)), run or shipped_run())
        for writing in without_rules(ink, grain)
    ]
    lines, beliefs = max(attempts, key=lambda attempt: ink_explained(*attempt))
    scale = np.divide(size, whole.shape[::-1])

    def describe(blob: Blob) -> Digit:
        box = np.add([[blob.left, blob.top], [blob.right, blob.bottom]], corner) * scale
        sides = tuple(round(side) for side in box.flat)
        return Digit(str(beliefs[blob].argmax()), float(beliefs[blob].max()), sides)

    return Reading([[describe(blob) for blob in line] for line in lines if line])


def ink_explained(lines: list[list[Blob]], beliefs: dict[Blob, np.ndarray]) -> float:
    return sum(beliefs[blob].max() * blob.ink.sum() for line in lines for blob in line)


def read_blobs(blobs: list[Blob], run: Run) -> tuple[list[list[Blob]], dict[Blob, np.ndarray]]:
    """Return lines of blobs that are one digit each, and what the network believes of them."""
    tall = [blob for blob in blobs if blob.height >= SMALLEST_DIGIT]
    beliefs = dict(zip(tall, classify(tall, run), strict=True))
    blobs = drop_frames(blobs, [blob for blob in tall if beliefs[blob].sum() > 0.8])
    tall = [blob for blob in blobs if blob in beliefs]
    if not tall:
        return [], {}
    height = typical_height(tall, trust=np.array([0.05 + beliefs[blob].sum() for blob in tall]))
    blobs = [blob for blob in gather_pieces(blobs, height) if could_be_digit(blob, height)]
    new = [blob for blob in blobs if blob not in beliefs]
    beliefs.update(zip(new, classify(new, run), strict=True))

    # On a sloping line the digits may lean with it, or stand upright like steps. Try both.
    slope, judge = find_slope(blobs, height), partial(classify, run=run)
    if abs(slope) >= 8:
        leaning = classify(blobs, run, slope)
        if leaning.max(axis=1).sum() > sum(beliefs[blob].max() for blob in blobs):
            beliefs, judge = dict(zip(blobs, leaning, strict=True)), partial(judge, slope=slope)

    lines = order_lines(blobs, height, slope)
    lines = join_strokes(split_touching(lines, beliefs, height, judge), beliefs, height, judge)
    return [[blob for blob in line if beliefs[blob].sum() > 0.1] for line in lines], beliefs
