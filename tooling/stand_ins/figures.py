"""The stand-ins' pictures, titles and columns. Every answer in a title is a model's real one."""

from collections import Counter
from functools import cache
from itertools import permutations

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from tooling.stand_ins.objects import draw_object
from tooling.stand_ins.skies import draw_weather
from vislib.digits.centring import centre_digit
from vislib.digits.network import shipped_run
from vislib.downloads.weather import CLASSES as WEATHER
from vislib.hardest import margins
from vislib.pen import draw_digit
from vislib.practice import CIFAR10_CLASSES
from vislib.runs import PRETRAINED_CIFAR10, Run, load_run

Gallery = tuple[list[np.ndarray], list[str], int]


@torch.no_grad()
def logits_of(run: Run, pictures: list[np.ndarray]) -> Tensor:
    pixels = torch.from_numpy(np.stack([np.atleast_3d(one) for one in pictures]))
    return run.model(run.preprocessing(pixels.permute(0, 3, 1, 2)))


def highest(scores: Tensor, labels: Tensor, count: int, of_a_class: int) -> list[int]:
    """Drawings of one class are much alike, so a gallery takes only a few of each."""
    seen: Counter[int] = Counter()
    chosen = []
    for index in scores.argsort(descending=True).tolist():
        seen[label := int(labels[index])] += 1
        if seen[label] <= of_a_class:
            chosen.append(index)
    return chosen[:count]


def ten_classes() -> Gallery:
    random, names = np.random.default_rng(0), CIFAR10_CLASSES * 3
    return [draw_object(name, random) for name in names], names, 10


def birds_and_planes() -> Gallery:
    random = np.random.default_rng(1)
    names = random.permutation(["airplane", "bird"] * 8).tolist()
    return [draw_object(name, random) for name in names], names, 8


@cache
def classified_objects() -> tuple[list[np.ndarray], Tensor, Tensor]:
    random, labels = np.random.default_rng(2), torch.arange(200) % 10
    pictures = [
        draw_object(CIFAR10_CLASSES[label], random, awkward=index >= 100)
        for index, label in enumerate(labels)
    ]
    return pictures, labels, logits_of(load_run(PRETRAINED_CIFAR10), pictures)


def worst_objects() -> Gallery:
    pictures, labels, logits = classified_objects()
    worst = highest(cross_entropy(logits, labels, reduction="none"), labels, 8, of_a_class=1)
    titles = [
        f"{CIFAR10_CLASSES[labels[index]]}\nsaid {CIFAR10_CLASSES[logits[index].argmax()]}"
        for index in worst
    ]
    return [pictures[index] for index in worst], titles, 8


def easy_and_hard_objects() -> Gallery:
    pictures, labels, logits = classified_objects()
    leads = margins(logits, labels)
    chosen = highest(leads, labels, 8, of_a_class=2) + highest(-leads, labels, 8, of_a_class=2)
    titles = [f"{CIFAR10_CLASSES[labels[index]]}\n{leads[index]:+.1f}" for index in chosen]
    return [pictures[index] for index in chosen], titles, 8


def write_digit(digit: int, random: np.random.Generator, shake: float = 0) -> np.ndarray:
    """As MNIST would have it. A shaky hand bends the strokes by about `shake` pixels."""
    ink = np.pad(draw_digit(digit, random, pen=random.uniform(0.08, 0.14)), 24)
    rows, columns = np.indices(ink.shape, np.float32)
    nudges = shake * random.standard_normal((4, 4, 2), np.float32)
    bends = cv2.resize(nudges, ink.shape[::-1], interpolation=cv2.INTER_CUBIC)
    ink = cv2.remap(ink, columns + bends[..., 0], rows + bends[..., 1], cv2.INTER_LINEAR)
    left, top, width, height = cv2.boundingRect(ink)
    return centre_digit(ink[top : top + height, left : left + width])


def thirty_digits() -> Gallery:
    random = np.random.default_rng(3)
    digits = random.permutation(np.arange(30) % 10).tolist()
    return [write_digit(digit, random) for digit in digits], [str(one) for one in digits], 10


def digits_right_and_wrong() -> Gallery:
    random, labels = np.random.default_rng(4), torch.arange(400) % 10
    pictures = [
        write_digit(digit, random, shake=0 if index < 20 else 5)
        for index, digit in enumerate(labels.tolist())
    ]
    logits = logits_of(shipped_run(), pictures)[:, :10]  # its last class is "not a digit"
    answers = logits.argmax(dim=1)
    right = (answers == labels).nonzero()[:8, 0].tolist()
    wrong = highest(-margins(logits, labels), labels, 8, of_a_class=2)
    titles = [f"right: {labels[index]}" for index in right]
    titles += [f"{labels[index]} read as {answers[index]}" for index in wrong]
    return [pictures[index] for index in right + wrong], titles, 8


def four_kinds_of_weather() -> Gallery:
    random, kinds = np.random.default_rng(5), list(WEATHER) * 3
    return [draw_weather(kind, random) for kind in kinds], kinds, 4


def varied_sky(kind: str, random: np.random.Generator) -> np.ndarray:
    """People disagree on how much cloud makes a sky cloudy, so the two ranges overlap."""
    cover = random.uniform(0.35, 1) if kind == "cloudy" else random.uniform(0.1, 0.75)
    return draw_weather(kind, random, cover)


def colours(skies: list[np.ndarray]) -> Tensor:
    return torch.tensor([cv2.mean(sky)[:3] for sky in skies])


@cache
def classified_skies() -> tuple[list[np.ndarray], Tensor, Tensor]:
    """Skies with their labels, and the logits that their mean colours get.

    The classifier is a linear discriminant: it needs only the centre of each class, and the spread
    round the centres, in some other skies.
    """
    random = np.random.default_rng(6)
    known_labels, labels = torch.arange(80) % 4, torch.tensor([0, 2] * 40 + [1, 3] * 3)
    known = colours([varied_sky(WEATHER[label], random) for label in known_labels])
    centres = torch.stack([known[known_labels == label].mean(dim=0) for label in range(4)])
    weights = torch.linalg.solve((known - centres[known_labels]).T.cov(), centres.T)
    skies = [varied_sky(WEATHER[label], random) for label in labels]
    skies.append(draw_weather("cloudy", random) // 5 * 3)  # at dusk, which it has never seen
    skies.append(draw_weather("sunrise", random))  # which gets the wrong label
    labels = torch.cat([labels, torch.tensor([WEATHER.index("cloudy"), WEATHER.index("rain")])])
    return skies, labels, colours(skies) @ weights - (centres @ weights).diagonal() / 2


def cloudy_or_shine() -> Gallery:
    skies, labels, logits = classified_skies()
    mixed_up = []
    for truth, answer in permutations([WEATHER.index("cloudy"), WEATHER.index("shine")]):
        mixed_up += ((labels == truth) & (logits.argmax(dim=1) == answer)).nonzero()[:4, 0].tolist()
    titles = [f"labelled {WEATHER[labels[index]]}" for index in mixed_up]
    return [skies[index] for index in mixed_up], titles, 4


def worst_skies() -> Gallery:
    skies, labels, logits = classified_skies()
    worst = cross_entropy(logits, labels, reduction="none").topk(6).indices.tolist()
    confidences, answers = logits.softmax(dim=1).max(dim=1)
    titles = [
        f"{WEATHER[labels[index]]}, called {WEATHER[answers[index]]} ({confidences[index]:.0%})"
        for index in worst
    ]
    return [skies[index] for index in worst], titles, 3
