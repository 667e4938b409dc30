"""Checks for "Weather from a folder"."""

import random

import numpy as np
import torch

from course.checks.comparing import as_numbers, as_parts, require, rule_out
from course.checks.describing import write_numbers
from course.checks.inputs import growing, numbers, up_to
from course.checks.trials import Trial


def check_count_leaked(trial: Trial) -> None:
    # The numbers of leaked photos, of their groups, of their copies and of pairs all differ.
    groups = torch.tensor([7, 7, 7, 7, 7, 7, 7, 2, 2, 9])
    is_test = torch.tensor([1, 1, 0, 0, 0, 0, 0, 1, 1, 0]).bool()
    result = trial.ask(groups, is_test)
    rule_out(result, 5, "that counts the training photos. Count the test photos.")
    rule_out(result, 4, "two copies that are both in the test are not a leak.")
    advice = "Count every test photo that has a copy outside the test, and count it once."
    trial.compare(groups, is_test, advice=advice)
    for is_test in (groups == 7, groups < 0, groups > 0):
        trial.compare(groups, is_test, advice="This split keeps every group together.")
    for count in growing(3, 200):
        groups = torch.randint(1 + count // 3, (count,)) * random.choice([1, 11])
        trial.compare(groups, torch.rand(count) < 0.5, advice=advice)


def check_normalised_weight(trial: Trial) -> None:
    direction = torch.tensor([[3.0, 4.0], [0.0, 2.0]]).view(2, 1, 1, 2)
    advice = "Divide each kernel by its own norm, and multiply it by its own length."
    trial.compare(direction, torch.tensor([10.0, 1.0]), advice=advice)
    whole = "A kernel's norm covers all its channels, rows and columns."
    trial.compare(torch.ones(1, 4, 2, 2), torch.tensor([4.0]), advice=whole)
    for size in growing(2, 8):
        direction = numbers(*up_to(size, size, 3, 3)) * random.choice([0.1, 1, 10])
        trial.compare(direction, numbers(len(direction)).abs(), advice=advice, tolerance=2e-3)


def exact_percentiles(right: np.ndarray, percents: list[float]) -> np.ndarray:
    """What the bootstrap would find with endless test sets, free of any one solution's luck."""
    counts = torch.arange(len(right) + 1, dtype=torch.float64)
    binomial = torch.distributions.Binomial(len(right), torch.tensor(right.mean()))
    cumulative = binomial.log_prob(counts).exp().cumsum(dim=0).numpy()
    return np.searchsorted(100 * cumulative, percents) / len(right)


def check_bootstrap_interval(trial: Trial) -> None:
    def shuffled(hits: int, count: int) -> list[int]:
        return random.sample([1] * hits + [0] * (count - hits), count)

    def errors(answers: list[int], advice: str) -> np.ndarray:
        """How far outside the exact interval each end lies, as a share of its half-width."""
        right = np.array(answers)
        ends = as_numbers(as_parts(trial.ask(right), 2, "return a pair: (low end, high end)."))
        exact = exact_percentiles(right, [2.5, 97.5])
        message = (
            f"with {right.sum()} right of {len(right)}, the interval is {write_numbers(ends)}, but "
            f"should be about {write_numbers(exact.round(3))}. {advice}"
        )
        # The luck of 2,000 draws carries an end past these limits once in ten million times.
        least, most = exact_percentiles(right, [1, 95]), exact_percentiles(right, [5, 99])
        require(ends.shape == (2,) and all(abs(ends - ends.clip(least, most)) < 1e-6), message)
        return (ends - exact) * [-1, 1] / max(np.ptp(exact) / 2, 1e-9)

    advice = (
        "Draw with replacement, 2,000 test sets as long as `right`. Take each test set's own mean, "
        "and then the 2.5th and 97.5th percentiles of those means."
    )
    for answers in ([1, 1, 0, 1, 1], [0, 0, 1, 0, 0], [1, 1, 1], [0, 0, 0]):
        errors(answers, advice)
    for answers in ([1, 1, 1, 1, 0], [0, 1, 1, 1, 1]):
        errors(answers, "Every photo must have its chance, including the first and the last.")
    for hits, count in [(19, 20), (80, 100), (400, 500)]:
        errors(shuffled(hits, count), advice)
    # One interval is too noisy to show a small fault, but ten are not.
    large = [shuffled(random.randint(150, 250), count) for count in range(350, 650, 30)]
    found = np.array([errors(answers, advice) for answers in large])
    size = f"{abs(found.mean()):.0%} too {'wide' if found.mean() > 0 else 'narrow'}"
    message = f"the intervals are about {size}. Take the 2.5th and 97.5th percentiles."
    require(abs(found.mean()) < 0.06, message)
    require(found.std() < 0.065, "the ends wander too much. Draw 2,000 test sets.")
