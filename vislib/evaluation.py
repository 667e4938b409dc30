"""Score a model on pictures that it does not learn from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from vislib.steps import LossFunction, average, count_right, forward, look


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model's outputs on some pictures, and the scores that follow from them."""

    loss: float
    logits: Tensor  # one row a picture, in the order of the batches
    labels: Tensor
    loss_function: LossFunction = functional.cross_entropy

    @property
    def predictions(self) -> Tensor:
        """The number of each picture's likeliest class."""
        return self.logits.argmax(dim=1)

    @property
    def accuracy(self) -> float | None:
        """The share of right answers, from 0 to 1. None if the labels are not classes."""
        counts = count_right(self.logits, self.labels, self.loss_function)
        return int(counts[0]) / int(counts[1]) if counts else None

    @property
    def confusion(self) -> Tensor:
        """Counts with one row for each true class and one column for each predicted class."""
        classes = self.logits.shape[1]
        counted = (self.labels >= 0) & (self.labels < classes)  # a mask may have pixels to ignore
        pairs = (self.labels.long() * classes + self.predictions)[counted]
        return pairs.bincount(minlength=classes**2).view(classes, classes)


def evaluate(
    model: nn.Module,
    batches: Iterable[Sequence[Tensor]],
    loss_function: LossFunction = functional.cross_entropy,
    *,
    device: torch.device | str | None = None,
    precision: torch.dtype | None = None,
) -> Evaluation:
    """Run the model, in evaluation mode, on batches of (inputs, labels), and leave it as it was."""

    def answer(model: nn.Module, batch: Sequence[Tensor]) -> list[Tensor]:
        return [part.cpu() for part in forward(model, batch, loss_function)]

    answers = look(model, batches, answer, device=device, precision=precision)
    mean = average((len(labels), loss, {}) for loss, _, labels in answers)
    _, logits, labels = zip(*answers, strict=True)
    return Evaluation(mean["loss"], torch.cat(logits), torch.cat(labels), loss_function)


def infer(model: nn.Module, inputs: Iterable[Tensor], **hardware: Any) -> Tensor:
    """The model's outputs for batches with no labels, joined into one tensor on the CPU."""
    return torch.cat(look(model, inputs, lambda model, one: model(one).float().cpu(), **hardware))
