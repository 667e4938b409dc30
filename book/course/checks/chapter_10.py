"""Checks for "CNNs on CIFAR-10"."""

import math
import random

import numpy as np
import torch
from torch import Tensor

from course.checks.comparing import as_numbers, expect, require, rule_out
from course.checks.inputs import growing, numbers, up_to
from course.checks.methods import by_arithmetic, from_scratch
from course.checks.trials import Trial


def check_count_convolution(trial: Trial) -> None:
    with by_arithmetic():
        message = "that counts the weights. Each kernel also has one bias."
        rule_out(trial.ask(3, 32, 3), 864, message)
        advice = "Each output has one bias, and a kernel of size x size for every input channel."
        for size in growing(2, 256):
            trial.compare(*up_to(size, size, 7), advice=advice)


def find_dropped(trial: Trial, values: Tensor, rate: float) -> np.ndarray:
    """Where the answer put zeros. Everything else must have been scaled up."""
    result = as_numbers(trial.ask(values, rate, True))
    expect(result.shape, values.shape, "Zero the values where they are.", what="the shape")
    advice = "Scale up the survivors, by one over the chance of surviving."
    expect(result, np.where(result == 0, 0, values / (1 - rate)), advice)
    return result == 0


def check_drop_out(trial: Trial) -> None:
    with from_scratch("dropout"):
        trial.ask(torch.ones(2, 3), 0.5, True)
    for size in growing(count=6):
        values, rate = numbers(*up_to(size, size)), random.choice([0.1, 0.25, 0.5, 0.8])
        trial.compare(values, rate, False, advice="Only training changes anything.")
        find_dropped(trial, values, rate)
        trial.compare(values, 0.0, True, advice="A rate of 0 drops nothing.")
    for shape, rate in [((100, 200), 0.25), ((20_000,), 0.05), ((200, 100), 0.9), ((12,) * 4, 0.5)]:
        values = numbers(*shape)
        dropped = np.stack([find_dropped(trial, values, rate) for _ in range(2)])
        share = dropped.mean()
        message = "two calls dropped the same values. Choose at random in every call."
        require(share in (0, 1) or (dropped[0] != dropped[1]).any(), message)
        # Two separate tosses differ this often, whether in two calls or side by side in one.
        differing = 2 * share * (1 - share)
        message = "the zeros follow a pattern. Toss a separate coin for every value."
        for axis in range(dropped.ndim):
            require(abs(np.diff(dropped, axis=axis).mean() - differing) < 0.03, message)
        luck = 6 * math.sqrt(rate * (1 - rate) / dropped.size)  # six standard errors
        message = f"{share:.1%} of the values were set to zero, but about {rate:.0%} should be."
        require(abs(share - rate) < luck, message)
    counts = {find_dropped(trial, torch.ones(3), 0.5).sum() for _ in range(50)}
    require(len(counts) > 2, "it drops a fixed number. Toss a separate coin for every value.")


def check_precision_by_class(trial: Trial) -> None:
    confusion = torch.tensor([[8, 2], [4, 6]])
    message = "that divides by each row. Predictions are the columns."
    rule_out(trial.ask(confusion), [0.8, 0.6], message)
    advice = "Divide the diagonal by the column totals."
    for rows in (confusion, torch.tensor([[0, 1], [1, 0]]), torch.tensor([[3, 1], [0, 0]])):
        trial.compare(rows, advice=advice)
    for classes in growing(2, count=20):
        trial.compare(torch.randint(1, 10 * classes, (classes, classes)), advice=advice)


def check_normalise_like_batch_norm(trial: Trial) -> None:
    advice = "Each channel gets one mean and one deviation, over pictures, height and width."
    features = torch.tensor([[[[1.0, 3.0]], [[0.0, 10.0]]], [[[5.0, 7.0]], [[40.0, 30.0]]]])
    message = (
        "nearly. `std` and `var` divide by one less than the number of values, and batch norm "
        "divides by the number itself. Pass them `correction=0`."
    )
    with from_scratch("batch_norm", "instance_norm", "layer_norm", "group_norm"):
        result, expected = trial.ask(features), trial.solve(features)
    rule_out(result, expected * math.sqrt(3 / 4), message, tolerance=1e-3)
    expect(result, expected, advice, tolerance=1e-3)
    for size in growing(2, 8):
        features = numbers(*up_to(size, size, size, size))
        features = features + 3 * torch.arange(features.shape[1]).view(-1, 1, 1)
        # With a narrower spread, the mean square minus the squared mean would be too inexact.
        if features.std(dim=(0, 2, 3), correction=0).min() > 0.5:
            trial.compare(features, advice=advice, tolerance=1e-3)
    advice = "A constant channel has no spread. Add 1e-5 to the variance, as batch norm does."
    trial.compare(torch.full((2, 1, 1, 2), 4.0), advice=advice)
    advice = "This channel barely varies. Add 1e-5 to the variance, and only then take the root."
    trial.compare(torch.tensor([-0.003, 0.003]).view(2, 1, 1, 1), advice=advice)
