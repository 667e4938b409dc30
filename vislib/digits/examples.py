"""What the reader's network learns from: MNIST and drawn digits, varied as real pens vary them.

An eleventh class holds what is not one digit: two that touch, a part of one, a line or a blot.
"""

import cv2
import numpy as np
import torch

from vislib.datasets import ImageSet, Splits, load_mnist
from vislib.digits.blobs import Blob, cropped, join
from vislib.digits.centring import centre_digit, fit_inside
from vislib.pen import draw_digit, draw_strokes

CLASSES = [*"0123456789", "other"]
OTHER = 10
SCRAPS = [
    "04 94", "00 93", "03 90", "00 09|09 99", "90 99|09 99", "00 90|00 09", "20 06|06 96",
    "10 03 25 94", "04 94|40 49", "00 99|90 09", "02 92|07 97", "03 93|07 97|30 39|70 79",
    "00 90|00 09|09 99", "00 90|90 99|09 99|00 09",
    "05 23 45 63 95", "00 09|04 94", "00 90|40 49", "09 99|40 49|00 90|04 94",
]  # fmt: skip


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
    if kind < 0.84:  # a blot
        noise = random.random(random.integers(3, 9, 2).tolist())
        blot = cv2.resize(noise, (50, 50), interpolation=cv2.INTER_CUBIC)
        return (255 * (blot > random.uniform(0.2, 0.5) * blot.max())).astype(np.uint8)
    return draw_strokes(random.choice(SCRAPS), random, 56, random.uniform(0.03, 0.15))


def make_examples(mnist: ImageSet, seed: int) -> ImageSet:
    """MNIST's digits, half as many drawn ones, a third as many others, and some cut loose."""
    random = np.random.default_rng(seed)
    inks = [rewritten(digit, random) for digit in mnist.images[:, 0].numpy()]
    labels = mnist.labels.tolist()
    for label in random.choice([*range(10), 1, 7], len(mnist) // 2).tolist():
        inks.append(cropped(draw_digit(label, random, pen=random.uniform(0.02, 0.17))).ink)
        labels.append(label)
    for first, second in random.integers(len(inks), size=(len(mnist) // 3, 2)):
        inks.append(not_a_digit(inks[first], inks[second], random))
        labels.append(OTHER)
    for index, neighbour in random.integers(len(mnist) * 3 // 2, size=(len(mnist) // 6, 2)):
        if inks[index].shape[1] > 25:  # a narrow 1 with a crumb could be anything
            inks.append(cut_loose(inks[index], inks[neighbour], random))
            labels.append(labels[index])
    images = np.stack([centre_digit(distorted(ink, random)) for ink in inks])
    name = mnist.name.replace("MNIST", "MNIST and drawn digits")
    return ImageSet(torch.from_numpy(images)[:, None], torch.tensor(labels), CLASSES, name=name)


def load_examples() -> Splits:
    return Splits(*(make_examples(split, seed) for seed, split in enumerate(load_mnist())))
