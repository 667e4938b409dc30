"""Score a model on pictures that it does not learn from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from vislib.devices import arrange_memory, best_device, computing_in, fast_precision
from vislib.errors import VislibError

BatchSource = Iterable[Sequence[Tensor]]  # each batch is (inputs, labels)
LossFunction = Callable[[Tensor, Tensor], Tensor]  # (logits, labels) to the batch's mean loss


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model's outputs on some pictures, and the scores that follow from them."""

    loss: float
    logits: Tensor  # one row a picture, in the order of the batches
    labels: Tensor

    @property
    def predictions(self) -> Tensor:
        """The number of each picture's likeliest class."""
        return self.logits.argmax(dim=1)

    @property
    def accuracy(self) -> float:
        """The share of right answers, from 0 to 1."""
        return count_correct(self.logits, self.labels).item() / len(self.labels)

    @property
    def confusion(self) -> Tensor:
        """Counts with one row for each true class and one column for each predicted class."""
        classes = self.logits.shape[1]
        pairs = self.labels * classes + self.predictions
        return pairs.bincount(minlength=classes**2).view(classes, classes)


def count_correct(logits: Tensor, labels: Tensor) -> Tensor:
    """Labels may be class numbers or, as with Mixup, a row of probabilities for each picture."""
    if logits.ndim == 1 or logits.shape[1] == 1:  # a single score: positive means class 1
        return ((logits.flatten() > 0) == (labels.flatten() > 0.5)).sum()
    if labels.ndim == logits.ndim:
        labels = labels.argmax(dim=1)
    return (logits.argmax(dim=1) == labels).sum()


@torch.no_grad()
def evaluate(
    model: nn.Module,
    batches: BatchSource,
    loss_function: LossFunction = functional.cross_entropy,
    *,
    device: torch.device | str | None = None,
    precision: torch.dtype | None = None,
) -> Evaluation:
    """Run the model, in evaluation mode, on every picture. Each counts equally."""
    device = torch.device(device or best_device())
    model.to(device).eval()
    total_loss, all_logits, all_labels = 0.0, [], []
    for step, (inputs, labels) in enumerate(batches):
        inputs, labels = inputs.to(device), labels.to(device)
        if step == 0:
            layout = arrange_memory(model, inputs)
        with computing_in(precision or fast_precision(device), device):
            logits = model(inputs.contiguous(memory_format=layout)).float()
        total_loss += loss_function(logits, labels).item() * len(labels)
        all_logits.append(logits.cpu())
        all_labels.append(labels.cpu())
    if not all_labels:
        raise VislibError("there are no batches to evaluate; a generator can be read only once")
    labels = torch.cat(all_labels)
    return Evaluation(total_loss / len(labels), torch.cat(all_logits), labels)
