"""Kinds of page to try the digit reader on, and how a reading is scored."""

import numpy as np

from vislib.datasets import ImageSet
from vislib.digits.examples import rewritten
from vislib.digits.pages import Hand, Page

BLACK, PENCIL = (25, 25, 25), (175, 175, 172)
PAGES = {
    "clean": Page(),
    "shadow": Page(shadow=0.6),
    "vignette": Page(vignette=0.75),
    "yellow paper": Page(paper=(240, 215, 90), ink=(170, 30, 30)),
    "blue paper": Page(paper=(80, 140, 180), ink=BLACK, vignette=0.3),
    "faint pencil": Page(ink=PENCIL, pen=0.05, shadow=0.3),
    "blurred": Page(blur=0.05),
    "grainy": Page(noise=12, shadow=0.3),
    "small": Page(height=18, pen=0.1),
    "large": Page(height=220, pen=0.02, blur=0.004),
    "ruled": Page(rules="ruled", slope=2),
    "squared": Page(rules="squared", slope=-1),
    "pencil on squares": Page(rules="squared", ink=(130, 130, 130)),
    "black rules": Page(rules="ruled", rule_colour=BLACK, ink=BLACK),
    "frame": Page(rules="frame", rule_colour=BLACK, slope=3),
    "desk": Page(desk=3, slope=-4, vignette=0.3),
    "edge of desk": Page(desk=0.15),
    "sloping down": Page(slope=25),
    "sloping up": Page(slope=-12),
    "crowded": Page(spacing=0.05),
    "touching": Page(spacing=-0.06),
    "white on black": Page(paper=(30, 35, 32), ink=(230, 230, 230), vignette=0.3),
    "at the border": Page(margin=0),
}


def mnist_hand(digits: ImageSet) -> Hand:
    def hand(digit: int, random: np.random.Generator, height: int) -> np.ndarray:
        chosen = random.choice(np.flatnonzero(digits.labels == digit))
        return rewritten(digits.images[chosen, 0].numpy(), random, height)

    return hand


def random_text(lines: int, length: int, seed: int) -> str:
    digits = np.random.default_rng(seed).integers(10, size=(lines, length))
    return "\n".join("".join(map(str, line)) for line in digits)


def random_sums(lines: int, seed: int) -> str:
    """Prices, dates, sums and codes, with a digit at random for each N."""
    random = np.random.default_rng(seed)
    forms = [
        "NN.NN", "N,NNN", "NN/NN/NNNN", "N+NN=NN", "NN-N=NN", "(N+N)×NN", "-N.N NNN", "$NN.NN",
        "ANN KNN", "NN% NN", "NNN-NNNN", "N/N+N=N", "NN km",
    ]  # fmt: skip
    text = "\n".join(random.choice(forms, lines))
    return "".join(str(random.integers(10)) if mark == "N" else mark for mark in text)


def count_errors(read: str, truth: str, signs: bool = False) -> int:
    """The edit distance between their digits in reading order, or between all their marks."""
    kept = "0123456789" + (".,-+×/()=?" if signs else "")
    read, truth = ("".join(mark for mark in text if mark in kept) for text in (read, truth))
    row = list(range(len(truth) + 1))
    for done, digit in enumerate(read, start=1):
        above, row = row, [done]
        for index, wanted in enumerate(truth):
            row.append(min(above[index + 1] + 1, row[-1] + 1, above[index] + (digit != wanted)))
    return row[-1]


def score(readings: list[tuple[str, str]], signs: bool = False) -> dict[str, float]:
    """For (read, truth) pairs: 1 minus errors over length, by photo and over all digits."""
    errors = np.array([count_errors(read, truth, signs) for read, truth in readings])
    lengths = np.array([count_errors("", truth, signs) for _, truth in readings])
    return {
        "mean": float((1 - errors / lengths).clip(0).mean()),
        "pooled": float(1 - errors.sum() / lengths.sum()),
        "digits": int(lengths.sum()),
    }
