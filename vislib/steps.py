"""A step is all that the loop knows of a task: `step(model, batch)` gives the loss and scores."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from vislib.devices import choose_hardware
from vislib.errors import VislibError
from vislib.running import running

Scores = dict[str, Any]  # numbers by name, each a mean over the examples
Step = Callable[[nn.Module, Any], Tensor | tuple[Tensor, Scores]]
LossFunction = Callable[[Tensor, Tensor], Tensor]  # (outputs, labels) to the batch's mean loss


def forward(model: nn.Module, batch: Any, loss_function: LossFunction) -> tuple[Tensor, ...]:
    """The loss, the outputs and the labels of a batch of (inputs, labels)."""
    paired = isinstance(batch, Sequence) and len(batch) == 2
    if not (paired and isinstance(outputs := model(batch[0]), Tensor)):
        raise VislibError("unless batches are (inputs, labels) and outputs a tensor, use step=")
    with torch.autocast(outputs.device.type, enabled=False):  # a loss needs all its digits
        return loss_function(outputs := outputs.float(), batch[1]), outputs, batch[1]


def supervised(loss_function: LossFunction = functional.cross_entropy) -> Step:
    """The usual step, for batches of (inputs, labels). It scores accuracy if they are classes."""

    def step(model: nn.Module, batch: Sequence[Tensor]) -> tuple[Tensor, Scores]:
        loss, outputs, labels = forward(model, batch, loss_function)
        counts = count_right(outputs, labels, loss_function)
        return loss, {"accuracy": counts[0] / counts[1]} if counts else {}

    return step


def count_right(logits: Tensor, labels: Tensor, loss_function: Any) -> tuple[Any, Any] | None:
    """Right answers and all answers, by picture or by a mask's pixel. None if not of classes."""
    kind = getattr(loss_function, "func", loss_function)  # it may be a `partial`
    name = getattr(kind, "__name__", type(kind).__name__)
    if name in ("binary_cross_entropy_with_logits", "BCEWithLogitsLoss"):
        return ((logits > 0) == (labels > 0.5)).sum(), labels.numel()
    soft = name in ("cross_entropy", "CrossEntropyLoss", "distillation_loss")
    if soft and labels.shape == logits.shape:  # a row of probabilities, as Mixup makes
        labels = labels.argmax(dim=1)
    has_classes = logits.ndim > 1 and logits.shape[1] > 1 and not labels.is_floating_point()
    if not has_classes or (answers := logits.argmax(dim=1)).shape != labels.shape:
        return None
    counted = labels.clamp(0, logits.shape[1] - 1) == labels  # others mark pixels to ignore
    return (answers == labels).sum(), counted.sum().clamp(min=1)


def count_examples(batch: Any) -> int:
    """The length of a batch's first part: a tensor, a list of pictures, or several views."""
    if isinstance(batch, Tensor):
        return len(batch)
    parts = batch.values() if isinstance(batch, Mapping) else batch
    first = next(one for one in parts if isinstance(one, Sized) and getattr(one, "ndim", 1) != 0)
    is_list = isinstance(first, Sequence) and getattr(first[0], "ndim", 3) == 3
    return len(first) if is_list else count_examples(first)


def loss_and_scores(result: Tensor | tuple[Tensor, Scores]) -> tuple[Tensor, Scores]:
    return (result, {}) if isinstance(result, Tensor) else result


def average(results: Iterable[tuple[int, Tensor, Scores]]) -> Scores:
    """The means of (examples, loss, scores), in which a short last batch counts for less."""
    totals: Any = Counter()
    counts = Counter[str]()
    for count, loss, scores in results:
        for name, value in {"loss": loss, **scores}.items():
            totals[name] += count * torch.as_tensor(value).detach().float()
            counts[name] += count
    if not counts:
        raise VislibError("there are no batches; a generator can be read only once")
    return {name: float(totals[name]) / counts[name] for name in totals}


def look(model: nn.Module, batches: Iterable[Any], function: Callable, **hardware: Any) -> list:
    """`function(model, batch)` for each batch, in evaluation mode. The model is left as it was."""
    with torch.no_grad(), running(model, *choose_hardware(**hardware)) as run:
        model.eval()
        return [run(function, batch) for batch in batches]


def measure(model: nn.Module, batches: Iterable[Any], step: Step, **hardware: Any) -> Scores:
    """The mean "loss" and scores of any step. `device` and `precision` are as for `fit`."""

    def counted(model: nn.Module, batch: Any) -> tuple[int, Tensor, Scores]:
        return count_examples(batch), *loss_and_scores(step(model, batch))

    return average(look(model, batches, counted, **hardware))
