"""Checks for "Looking inside, and shipping"."""

import random

import torch
from torch import nn

from course.checks.comparing import expect, require, rule_out
from course.checks.inputs import growing, numbers, up_to
from course.checks.trials import Trial


def check_occlusion_map(trial: Trial) -> None:
    advice = "A fall is the whole picture's logit minus the logit with just that patch at zero."
    calls = []
    for size in growing(2, 4, count=16):
        rows, columns, patch = up_to(size, size, size)
        channels, classes = random.choice([1, 3]), random.randint(2, 5)
        inputs = numbers(channels, rows * patch, columns * patch)
        model = nn.Sequential(
            nn.Conv2d(channels, 2, 3, padding=1),
            nn.BatchNorm2d(2),
            nn.Tanh(),
            nn.Flatten(),
            nn.Linear(2 * inputs[0].numel(), classes),
        ).eval()
        model[0].register_forward_hook(lambda *_: calls.append(True))
        arguments = model, inputs, random.randrange(classes), patch
        expected = trial.solve(*arguments)
        calls.clear()
        result = trial.ask(*arguments)
        require(calls, "the model was never run. Only it can say how far the logit falls.")
        expect(result, expected, advice)


def check_calibration_error(trial: Trial) -> None:
    confidence, right = torch.tensor([0.9, 0.45, 1.0, 0.95]), torch.tensor([0.0, 1.0, 1.0, 1.0])
    message = "the two bins' gaps cancelled. Take absolute values."
    rule_out(trial.ask(confidence, right, 5), 0.075, message)
    advice = "Average within each bin first, and weight it by its number of answers."
    trial.compare(confidence, right, 5, advice=advice)
    edge = "A confidence on the edge between two bins belongs to the lower one."
    trial.compare(torch.tensor([0.4, 0.5, 0.6]), torch.tensor([0.0, 1.0, 0.0]), 2, advice=edge)
    for count in growing(1, 100, count=40):
        bins = random.choice([1, 2, 3, 4, 5, 10, 15])
        # These end in a 5 in the third place, so that rounding cannot move one over an edge.
        confidence = (torch.randint(100, (count,)) + 0.5) / 100
        right = (torch.rand(count) < confidence).float()
        trial.compare(confidence, right, bins, advice=advice)


def check_strangeness(trial: Trial) -> None:
    known = torch.tensor([[0.0, 0.0], [10.0, 0.0], [50.0, 50.0]])
    advice = "Give one distance for each new photo, to the known photo nearest to it."
    for rows in ([[3.0, 4.0], [10.0, 1.0]], [[10.0, 0.0]]):
        trial.compare(known, torch.tensor(rows), advice=advice, tolerance=1e-3)
    far = "A distance can be of any size."
    trial.compare(known, torch.tensor([[-3e6, -4e6]]), advice=far, tolerance=1)
    for size in growing(2, 60):
        known_count, new_count, width = up_to(size, size, min(size, 12))
        known, new = numbers(known_count, width + 1), numbers(new_count, width + 1)
        trial.compare(known, new, advice=advice, tolerance=5e-3)
