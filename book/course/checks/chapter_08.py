"""Checks for "Handwritten digits"."""

import random

import torch
from torch import Tensor

from course.checks.comparing import as_parts, expect, rule_out
from course.checks.inputs import decimal, growing, up_to
from course.checks.trials import Trial


def check_flattened_size(trial: Trial) -> None:
    advice = "Multiply the last stage's channels by its height and its width."
    trial.compare(28, [32, 64], advice=advice)
    trial.compare(28, [8, 8, 10], advice="Halve once for each stage. Half of 7 rounds down.")
    for size in growing(2, 200, count=40):
        side = size + random.randrange(size)
        stages = random.randint(1, side.bit_length() - 1)  # no more than leave one pixel
        trial.compare(side, up_to(*[64] * stages), advice=f"Each stage halves the side. {advice}")


def check_confusion_matrix(trial: Trial) -> None:
    labels, predictions = torch.tensor([0, 0, 0, 1, 2]), torch.tensor([0, 1, 1, 1, 1])
    result, expected = trial.ask(labels, predictions, 3), trial.solve(labels, predictions, 3)
    rule_out(result, expected.T, "rows and columns are swapped. Rows are true classes.")
    advice = "Every picture adds 1 to one cell."
    expect(result, expected, advice)
    unused = "A class has its row and column even if it never occurs."
    trial.compare(torch.tensor([1]), torch.tensor([0]), 3, advice=unused)
    for count in growing(1, 100, count=20):
        classes = random.randint(2, min(count + 1, 20))
        trial.compare(*torch.randint(classes, (2, count)), classes, advice=advice)
    trial.compare(*torch.ones(2, 300, dtype=torch.long), 2, advice="A count can pass 255.")


def check_answer_when_sure(trial: Trial) -> None:
    def compare(logits: Tensor, labels: Tensor, threshold: float, advice: str) -> None:
        result = trial.ask(logits, labels, threshold)
        share, accuracy = as_parts(result, 2, "return a pair: (share answered, accuracy).")
        expected = trial.solve(logits, labels, threshold)
        expect(share, expected[0], advice, what="the share answered")
        expect(accuracy, expected[1], "Count only those that it answers.", what="the accuracy")

    advice = "Compare each row's largest probability with the threshold: probabilities, not logits."
    logits = torch.tensor([[8.0, 5.0], [1.0, 5.0], [5.0, 4.5], [0.0, 5.0], [4.0, 5.0]])
    compare(logits, torch.tensor([0, 1, 1, 0, 1]), 0.9, advice)
    certain = torch.tensor([[0.0, -200.0], [0.0, 1.0]])
    compare(certain, torch.tensor([0, 0]), 1.0, "A probability equal to the threshold is enough.")
    large = torch.tensor([[1000.0, 990.0], [-1000.0, -1010.0]])
    compare(
        large, torch.tensor([0, 1]), 0.9, "`exp` overflows on large logits. `softmax` does not."
    )
    for count in growing(1, 80, count=40):
        classes, threshold = random.choice([2, 3, 4, 10]), decimal(0.2, 0.99)
        # No two logits in a row are equal, so that there is one prediction.
        logits = torch.stack([torch.randperm(80)[:classes] - 40 for _ in range(count)]) / 10
        margins = logits.softmax(dim=1).amax(dim=1) - threshold
        if margins.max() > 0 and margins.abs().min() > 1e-5:
            compare(logits, torch.randint(classes, (count,)), threshold, advice)
