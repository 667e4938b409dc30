"""From a page's blobs to its lines of named marks."""

from functools import partial

import numpy as np

from vislib.digits.blobs import (
    SMALLEST_DIGIT,
    Blob,
    could_be_digit,
    drop_frames,
    gather_pieces,
    typical_height,
)
from vislib.digits.context import find_slashes, name_lines
from vislib.digits.layout import along_and_down, find_slope, order_lines
from vislib.digits.mending import join_strokes, split_touching
from vislib.digits.network import Beliefs, classify
from vislib.digits.signs import Mark, darkness, name_small, pair_bars, share_out
from vislib.runs import Run


def read_lines(blobs: list[Blob], beliefs: Beliefs, run: Run) -> list[list[Mark]]:
    """Read the commonest size of writing, and then look for other sizes among what is left."""
    _consult(blobs, beliefs, run)
    blobs = drop_frames(blobs, [blob for blob in beliefs if beliefs[blob][:10].sum() > 0.8])
    lines, rest, slope = _read_one_size(blobs, beliefs, run)
    if not lines:
        return []
    pen = darkness([mark.blob for line in lines for mark in line])
    for _ in range(2):
        rest = [blob for blob in rest if blob.ink.max() > 0.5 * pen]
        if not any(_is_plainly_digit(blob, beliefs) for blob in rest):
            break
        more, rest, _ = _read_one_size(rest, beliefs, run)
        lines += [line for line in more if _is_convincing(line, beliefs)]
    return sorted(lines, key=lambda line: _places(line, slope)[1].mean())


def _places(line: list[Mark], slope: float) -> tuple[np.ndarray, np.ndarray]:
    return along_and_down(np.array([mark.blob.centre for mark in line]), slope)


def _consult(blobs: list[Blob], beliefs: Beliefs, run: Run) -> None:
    new = [one for one in blobs if one not in beliefs and max(one.ink.shape) >= SMALLEST_DIGIT]
    beliefs.update(zip(new, classify(new, run), strict=True))


def _is_plainly_digit(blob: Blob, beliefs: Beliefs) -> bool:
    """Any stray stroke looks like a 1, so that does not count."""
    return blob.height >= SMALLEST_DIGIT and np.delete(beliefs[blob][:10], 1).max() > 0.9


def _is_convincing(line: list[Mark], beliefs: Beliefs) -> bool:
    plain = [
        one.blob for one in line if one.blob in beliefs and _is_plainly_digit(one.blob, beliefs)
    ]
    enough = len(line) > 1 or any(blob.height > 3 * SMALLEST_DIGIT for blob in plain)
    return enough and len(plain) >= len(line) / 3


def _read_one_size(
    blobs: list[Blob], beliefs: Beliefs, run: Run
) -> tuple[list[list[Mark]], list[Blob], float]:
    """The lines, the blobs that belong to none of them, and their slope."""
    if not (tall := [blob for blob in blobs if blob.height >= SMALLEST_DIGIT]):
        return [], [], 0
    trust = np.array([0.05 + beliefs[blob][:10].sum() + 0.2 * beliefs[blob][-1] for blob in tall])
    height = typical_height(tall, trust)
    whole = {blob for blob in tall if _is_plainly_digit(blob, beliefs)}
    blobs = gather_pieces(pair_bars(blobs, height), height, whole)
    _consult(blobs, beliefs, run)
    main = [blob for blob in blobs if could_be_digit(blob, height) and blob in beliefs]
    if not main:
        return [], [], 0

    # On a sloping line the digits may lean with it, or stand upright like steps. Try both.
    slope, judge = find_slope(main, height), partial(classify, run=run)
    if abs(slope) >= 8:
        leaning = classify(main, run, slope)
        if leaning[:, :10].max(axis=1).sum() > sum(beliefs[blob][:10].max() for blob in main):
            beliefs.update(zip(main, leaning, strict=True))
            judge = partial(judge, slope=slope)

    lines = order_lines(main, height, slope)
    lines = join_strokes(split_touching(lines, beliefs, height, judge), beliefs, height, judge)
    lines = [kept for line in lines if (kept := _without_strays(line, beliefs, height))]
    others = [blob for blob in blobs if not could_be_digit(blob, height)]
    shares, rest = share_out([blob for blob in others if blob.height < height], lines, slope)
    found = [name_small(*pair, beliefs, slope) for pair in zip(shares, lines, strict=True)]
    lines = [
        sorted(line + more, key=lambda blob: blob.left)
        for line, (_, more) in zip(lines, found, strict=True)
    ]
    named = [
        line + signs
        for line, (signs, _) in zip(name_lines(lines, beliefs, slope), found, strict=True)
    ]
    named = [[line[index] for index in _places(line, slope)[0].argsort()] for line in named]
    return [*map(find_slashes, named)], rest + [one for one in others if one.height > height], slope


def _without_strays(line: list[Blob], beliefs: Beliefs, height: float) -> list[Blob]:
    """What the network cannot name is writing only if it stands beside something that it can."""
    known = np.reshape(
        [(one.left, one.right) for one in line if beliefs[one][:10].max() > 0.5], (-1, 2)
    )
    words = sum(beliefs[blob].max() > 0.8 for blob in line) > 1

    def belongs(blob: Blob) -> bool:
        gaps = np.maximum(known[:, 0] - blob.right, blob.left - known[:, 1])
        if (gaps < height).any() and blob.height < 1.5 * height:
            return True
        belief = beliefs[blob]
        return belief[:10].max() > 0.45 or belief.max() > (0.5 if words or len(known) else 0.9)

    return list(filter(belongs, line))
