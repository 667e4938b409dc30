"""What the reader's network learns from: MNIST and drawn digits, varied as real pens vary them.

Further classes hold signs, letters, and what is not one mark: two digits that touch, a part of
one, or a blot. The last three hold any of these lying on a side or upside down.
"""

import cv2
import numpy as np
import torch

from vislib.datasets import ImageSet, Splits, load_mnist
from vislib.digits.blobs import Blob, cropped, join
from vislib.digits.centring import centre_digit, fit_inside
from vislib.digits.glyphs import LETTERS, PRINTED, SIGNS, draw_mark, print_mark
from vislib.digits.network import MARKS, TURNED_SHARE, TURNS
from vislib.pen import draw_digit, draw_strokes

CLASSES = [*MARKS, "other", *TURNS]
SCRAPS = [
    "90 99|09 99", "00 90|00 09", "02 92|07 97|30 39|70 79", "00 90|00 09|09 99",
    "00 90|90 99|09 99|00 09", "05 23 45 63 95", "00 09|04 94", "09 99|40 49",
    "09 99|40 49|00 90|04 94",
]  # fmt: skip
# Ways of writing a digit that must not be taken for letters: open loops and curled tails.
HASTY = {
    "0": ["40 12 05 28 59 88 95 72", "60 21 05 28 69 96 82 50 22 34"],
    "1": ["04 32 60|60 59", "06 60|60 69"],
    "2": ["12 30 60 72 46 09|09 38 69 98", "23 21 50 82 57 19 07 36 69 98"],
    "4": ["30 06|06 86|53 59", "10 15|15 85|70 79", "50 14 06 46 95|63 59"],
    "6": ["60 22 06 29 68 76 55 36", "70 32 16 39 77 66 47 48"],
    "9": ["71 40 12 24 63 81|81 86 69 29 17", "71 40 21 33 72|71 76 58 39 18"],
}


def rewritten(digit: np.ndarray, random: np.random.Generator, height: int = 56) -> np.ndarray:
    """One of MNIST's digits, enlarged, with a crisp edge and a finer or a broader pen."""
    large = cv2.GaussianBlur(
        cv2.resize(digit, None, fx=height / 20, fy=height / 20), (0, 0), height / 40
    )
    edge = random.uniform(0.3, 0.75) * large.max()
    return cropped(((large - edge) * 8 + 128).clip(0, 255).astype(np.uint8)).ink


def distorted(ink: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Turn, slant and stretch it, let the pen skip, and perhaps blur it as a poor camera would."""
    ink = np.pad(ink, max(ink.shape) // 3)
    middle = np.array(ink.shape[::-1]) / 2
    turn = cv2.getRotationMatrix2D((0, 0), random.normal(0, 7), 1)[:, :2]
    change = turn @ [[np.exp(random.normal(0, 0.15)), random.normal(0, 0.13)], [0, 1]]
    ink = cv2.warpAffine(ink, np.column_stack([change, middle - change @ middle]), ink.shape[::-1])
    pressure = random.uniform(random.uniform(0.25, 1), 1, (7, 7))
    ink = (ink * cv2.resize(pressure, ink.shape[::-1])).astype(np.uint8)
    if random.random() < 0.15:  # the gap that an erased rule leaves
        row = random.integers(len(ink))
        ink[row : row + 3] //= 8
    if random.random() < 0.2:  # small writing, only 10 to 30 pixels tall in the photo
        ink = cv2.GaussianBlur(fit_inside(ink, int(random.integers(17, 50))), (0, 0), 0.85)
    else:
        ink = cv2.GaussianBlur(ink, (0, 0), random.uniform(0.3, 2.2))
    return cropped(ink * (ink > 0.3 * ink.max())).ink


def touching(first: np.ndarray, second: np.ndarray, random: np.random.Generator) -> np.ndarray:
    second = fit_inside(second, round(max(first.shape) * random.uniform(0.85, 1.15)))
    left = first.shape[1] + random.integers(-min(first.shape[1], second.shape[1]) // 4, 8)
    return join([Blob(0, 0, first), Blob(int(left), int(random.integers(-8, 9)), second)]).ink


def cut_loose(ink: np.ndarray, neighbour: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """A digit that was cut from one that touched it: trimmed, and with a crumb of the other."""
    left, right = random.integers(0, ink.shape[1] // 10 + 1, size=2)
    ink, crumb = ink[:, left : ink.shape[1] - right], int(random.integers(2, 7))
    if random.random() < 0.5:
        return join([Blob(0, 0, neighbour[:, -crumb:]), Blob(crumb - 2, 0, ink)]).ink
    return join([Blob(0, 0, ink), Blob(ink.shape[1] - 2, 0, neighbour[:, :crumb])]).ink


def not_a_digit(first: np.ndarray, second: np.ndarray, random: np.random.Generator) -> np.ndarray:
    kind, share = random.random(), random.uniform(0.35, 0.6)
    if kind < 0.45:
        return touching(first, second, random)
    if kind < 0.64 and second.shape[1] > 30:  # a digit with a good piece of its neighbour
        piece = second[:, : int(share * second.shape[1])]
        return join([Blob(0, 0, first), Blob(first.shape[1], 0, piece)]).ink
    if kind < 0.76 and first.shape[1] > 44:  # the left or right half of a wide digit
        return np.array_split(first, 2, axis=1)[random.integers(2)]
    if kind < 0.76:
        return texture(random)
    if kind < 0.84:  # a blot
        noise = random.random(random.integers(3, 9, 2).tolist())
        blot = cv2.resize(noise, (50, 50), interpolation=cv2.INTER_CUBIC)
        return (255 * (blot > random.uniform(0.2, 0.5) * blot.max())).astype(np.uint8)
    return draw_strokes(random.choice(SCRAPS), random, 56, random.uniform(0.03, 0.15))


def texture(random: np.random.Generator) -> np.ndarray:
    """A ragged patch, such as leaves, clouds and gravel leave in an ink map."""
    noise = sum(
        cv2.resize(random.normal(0, cells**-0.5, (cells, cells)), (64, 64)) for cells in (4, 9, 24)
    )
    mask = np.array(noise > np.median(noise), np.uint8)
    _, patches, boxes, _ = cv2.connectedComponentsWithStats(mask)
    shades = (90 + 300 * (noise - np.median(noise))).clip(0, 255).astype(np.uint8)
    return cropped(shades * (patches == 1 + boxes[1:, 4].argmax())).ink


def letter(random: np.random.Generator, pen: float) -> np.ndarray:
    """One letter, or a few that are joined up."""
    if (kind := random.random()) < 0.2:
        return print_mark(random.choice([*PRINTED]), random)
    ink = draw_mark(random.choice([*LETTERS, "$"]), random, 56, pen)
    for _ in range(random.integers(1, 4) if kind > 0.85 else 0):
        mark = random.choice([*"aadeehkmnnrtuuwy"])
        new = draw_mark(mark, random, 56 if mark in "dhkty" else 34, pen)
        place = ink.shape[1] - 3, len(ink) - len(new) + (20 if mark == "y" else 0)
        ink = join([Blob(0, 0, ink), Blob(*place, new)]).ink
    return ink


def make_examples(mnist: ImageSet, seed: int) -> ImageSet:
    """MNIST's digits, and numbers of each other kind in proportion to them."""
    random, count = np.random.default_rng(seed), len(mnist)
    inks = [rewritten(digit, random) for digit in mnist.images[:, 0].numpy()]
    names = [str(label) for label in mnist.labels.tolist()]

    def pen() -> float:
        return random.uniform(0.02, 0.17)

    for name in random.choice([*"012345678917"], count // 2).tolist():
        if (kind := random.random()) < 0.08:
            inks.append(print_mark(name, random))
        elif kind < 0.3 and name in HASTY:
            inks.append(cropped(draw_strokes(random.choice(HASTY[name]), random, 56, pen())).ink)
        else:
            inks.append(cropped(draw_digit(int(name), random, pen=pen())).ink)
        names.append(name)
    for first, second in random.integers(len(inks), size=(count // 3, 2)):
        inks.append(not_a_digit(inks[first], inks[second], random))
        names.append("other")
    for index, neighbour in random.integers(count * 3 // 2, size=(count // 6, 2)):
        if inks[index].shape[1] > 25:  # a narrow 1 with a crumb could be anything
            inks.append(cut_loose(inks[index], inks[neighbour], random))
            names.append(names[index])
    for name in random.choice([*SIGNS], count // 5).tolist():
        printed = random.random() < 0.08
        inks.append(print_mark(name, random) if printed else draw_mark(name, random, 56, pen()))
        names.append(name)
    for _ in range(count // 3):
        inks.append(letter(random, min(pen(), pen() + 0.03)))
        names.append("?")
    for three in random.integers(len(inks), size=(round(TURNED_SHARE * len(inks)), 3)):
        inks += [np.rot90(inks[one], turns) for turns, one in enumerate(three, start=1)]
        names += TURNS
    images = np.stack([centre_digit(distorted(ink, random)) for ink in inks])
    labels = torch.tensor([CLASSES.index(name) for name in names])
    name = mnist.name.replace("MNIST", "MNIST and drawn marks")
    return ImageSet(torch.from_numpy(images)[:, None], labels, CLASSES, name=name)


def load_examples() -> Splits:
    return Splits(*(make_examples(split, seed) for seed, split in enumerate(load_mnist())))
