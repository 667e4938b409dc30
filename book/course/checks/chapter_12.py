"""Checks for "Augmentation and schedules"."""

import random

import torch
from torch import Tensor

from course.checks.comparing import as_parts, close, expect, require
from course.checks.inputs import decimal, growing, numbers, up_to
from course.checks.trials import Trial


def check_mix_up(trial: Trial) -> None:
    def compare(pictures: Tensor, labels: Tensor, share: float) -> None:
        result = trial.ask(pictures, labels, share)
        blended, soft = as_parts(result, 2, "return the pictures and the labels.")
        expected = trial.solve(pictures, labels, share)
        advice = "Each keeps `share` of itself, and takes the rest from the one before."
        expect(blended, expected[0], advice, what="the batch of pictures")
        advice = "Make one-hot rows of ten first, and blend them as you did the pictures."
        expect(soft, expected[1], advice, what="the table of labels")

    pictures = torch.tensor([[0.0, 8.0], [4.0, 0.0], [8.0, 4.0]]).view(3, 1, 1, 2)
    for share in (0.75, 0.25, 0.0, 1.0):
        compare(pictures, torch.tensor([2, 5, 5]), share)
    for count in growing(1, 20, count=20):
        compare(numbers(count, *up_to(3, 4, 4)), torch.randint(10, (count,)), decimal(0, 1))


def check_clip_together(trial: Trial) -> None:
    def compare(gradients: list[Tensor], limit: float, advice: str) -> None:
        result = trial.ask(gradients, limit)
        clipped = as_parts(
            result, len(gradients), "return a list, with a tensor for each gradient."
        )
        for index, expected in enumerate(trial.solve(gradients, limit)):
            expect(clipped[index], expected, advice, what=f"gradient {index}")

    gradients = [torch.tensor([1.0, -2.0]), torch.tensor([[2.0, -4.0]])]
    for limit in (2, 4.9, 0.1):
        advice = "Their norm, taken together, is 5, and one factor should bring it to the limit."
        compare(gradients, limit, advice)
    for limit in (10, 5):
        compare(gradients, limit, "Leave a short gradient alone.")
    compare([torch.zeros(2)], 2, "Do not divide by zero.")
    compare([1e6 * one for one in gradients], 2, "A gradient can be of any size.")
    advice = "If the norm of them all is over the limit, scale them all by the same factor."
    for count in growing(1, 6, count=40):
        scale = random.choice([0.01, 0.1, 1])
        shapes = [up_to(*[3] * random.choice([1, 2, 4])) for _ in range(count)]
        compare([scale * numbers(*shape) for shape in shapes], decimal(0.05, 20 * scale), advice)


def check_warm_cosine(trial: Trial) -> None:
    for warm_up, total in [(2, 6), (1, 2), (4, 7), (5, 6), (3, 20), (20, 80), (100, 1410)]:
        steps = {*range(0, total, 1 + total // 30), warm_up - 1, warm_up, warm_up + 1, total}
        for step in sorted(steps):
            advice = "Fit half a cosine wave, from 1 down to 0, into the steps that are left."
            if step < warm_up:
                advice = "The warm-up is a straight line, from 0 at step 0."
            trial.compare(step, warm_up, total, advice=advice, tolerance=1e-5)


def check_seeds_needed(trial: Trial) -> None:
    advice = "Square both sides to get n out of the root, and round up."
    trial.compare(2, 0.9, advice=advice)
    trial.compare(0.8, 1, advice="Round up: 5 would fall short.")
    cases = [(decimal(0.1, 3), decimal(0.2, 3)) for _ in range(40)] + [(0.1, 2), (3, 0.11)]
    for scatter, gain in sorted(cases, key=lambda case: case[0] / case[1]):
        if trial.solve(scatter, gain * 0.99999) == trial.solve(scatter, gain * 1.00001):
            trial.compare(scatter, gain, advice=advice)
    # In these the margin equals the gain. A square root's rounding can tip some of them, not all.
    exact = [(scatter, 2) for scatter in range(30, 0, -1)]
    hits = [close(trial.ask(*case), trial.solve(*case)) for case in exact]
    require(any(hits), "2 seeds are enough here, since the margin may equal the gain.")
