"""Checks for "Softmax and likelihood"."""

import random

import torch

from course.checks.comparing import rule_out
from course.checks.inputs import decimal, growing, numbers, up_to
from course.checks.methods import Forbidding, from_scratch
from course.checks.trials import Trial

LOGITS = torch.tensor([[1.0, 2.0, 3.0], [4.0, 0.0, -1.0]])


def check_stable_log_softmax(trial: Trial) -> None:
    plain = "Treat each row on its own."
    extreme = "Subtract each row's largest logit, and never take the logarithm of a probability."
    message = "write it without PyTorch's softmax, log_softmax or logsumexp."
    with Forbidding(["softmax", "logsumexp"], message):
        trial.compare(LOGITS, advice=plain)
        for rows in ([[0.0, 1000.0]], [[-1000.0, -1001.0]], [[0.0, 1000.0], [-500.0, -500.0]]):
            trial.compare(torch.tensor(rows), advice=extreme, tolerance=1e-3)
        for size in growing(count=20):
            logits = numbers(*up_to(size, size))
            trial.compare(logits, advice=plain)
            trial.compare(300 * logits, advice=extreme, tolerance=1e-3)


def check_negative_log_likelihood(trial: Trial) -> None:
    batch = LOGITS.log_softmax(dim=1), torch.tensor([2, 1])
    with from_scratch("nll_loss", "cross_entropy"):
        result, expected = trial.ask(*batch), trial.solve(*batch)
    rule_out(result, -expected, "the sign is wrong. A loss should be positive.")
    rule_out(result, 2 * expected, "that is the sum over the batch. Take the mean.")
    advice = "Pick each row's entry for its own label, and take the mean."
    for count in growing(1, 60):
        classes = random.randint(2, min(count + 2, 12))
        log_probabilities = numbers(count, classes).log_softmax(dim=1)
        trial.compare(log_probabilities, torch.randint(classes, (count,)), advice=advice)
    advice = "Stay with the logarithms, since so small a probability rounds to zero."
    trial.compare(torch.tensor([[-1000.0, 0.0]]), torch.tensor([0]), advice=advice)


def check_softmax_at(trial: Trial) -> None:
    advice = "Divide the logits by the temperature, then take each row's softmax."
    for temperature in (1, 2, 0.5, 100):
        trial.compare(LOGITS, temperature, advice=advice)
    for size in growing(2):
        trial.compare(numbers(*up_to(size, size)), decimal(0.3, 5), advice=advice)
    advice = "A low temperature makes huge logits. Subtract each row's largest before `exp`."
    for rows in ([[0.0, 5.0]], [[0.0, 0.01, 0.02]], [[20.0, 0.0], [-20.0, -21.0]]):
        for temperature in (0.01, 0.001):
            trial.compare(torch.tensor(rows), temperature, advice=advice)
