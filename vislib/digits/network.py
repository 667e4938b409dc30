"""Ask the trained network what blobs are."""

from functools import cache
from pathlib import Path

import numpy as np
import torch

from vislib.digits.blobs import Blob
from vislib.digits.centring import centre_digit
from vislib.digits.layout import turned
from vislib.prediction import classify_pixels
from vislib.runs import Run, load_run

WEIGHTS = Path(__file__).parent.parent / "pretrained" / "digit-reader"
MARKS = "0123456789+×()=-?"  # the last stands for any letter, or other sign
TURNS = ["turned left", "upside down", "turned right"]
TURNED_SHARE = 0.12  # the examples of each turn, for each upright one

Beliefs = dict[Blob, np.ndarray]


@cache
def shipped_run() -> Run:
    run = load_run(WEIGHTS)
    # Laid out once, or every question would do it and undo it.
    run.model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    return run


def _ask(blobs: list[Blob], run: Run, slope: float = 0) -> tuple[np.ndarray, np.ndarray]:
    """The probabilities of `MARKS` and of `TURNS`: 0 for one that the network was not taught."""
    pixels = torch.from_numpy(np.stack([centre_digit(turned(blob.ink, slope)) for blob in blobs]))
    answers = classify_pixels(run, pixels.unsqueeze(1), batch_size=256).numpy()
    marks, turns = (answers @ np.equal.outer(run.classes, x) for x in ([*MARKS, "other"], TURNS))
    # For the marks we take the blob to be upright, so turns are ruled out, unless nothing is left.
    return marks[:, :-1] / np.maximum(marks.sum(axis=1, keepdims=True), 0.01), turns


def classify(blobs: list[Blob], run: Run, slope: float = 0) -> np.ndarray:
    """Each upright blob's probability of being each of `MARKS`. The rest of 1 is "not one mark"."""
    return _ask(blobs, run, slope)[0] if blobs else np.zeros((0, len(MARKS)))


def count_turns(blobs: list[Blob], run: Run) -> tuple[int, Beliefs]:
    """How many quarter turns to the left the writing has been given. The larger blobs vote.

    If it is upright, what `classify` would say of the voters comes free.
    """
    voters = sorted(blobs, key=lambda blob: -int(blob.ink.sum()))[:200]
    if not (voters := voters[:: len(voters) // 40 + 1]):
        return 0, {}
    beliefs, answers = _ask(voters, run)
    odds = np.column_stack([1 - answers.sum(axis=1), answers / TURNED_SHARE])
    votes = np.log(odds / odds.sum(axis=1, keepdims=True) + 0.02)  # no blob has a veto
    short, long = np.sort([blob.ink.shape for blob in voters]).T
    # Specks count for less, and so do long shapes: a 1, or a run of touching digits.
    weights = np.minimum(long / np.percentile(long, 75), 1) * np.minimum(1.6 * short / long, 1)
    totals = weights**2 @ votes
    totals[0] += 2.5 if len(voters) < 4 else 1.5  # most photos are upright, and 69 reads either way
    turns = int(totals.argmax())
    return turns, {} if turns else dict(zip(voters, beliefs, strict=True))
