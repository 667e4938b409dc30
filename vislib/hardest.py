"""Spend the training time on the pictures that the model still finds hard."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from vislib.batches import Batches
from vislib.errors import VislibError
from vislib.steps import LossFunction


def margins(logits: Tensor, labels: Tensor) -> Tensor:
    """How far the right class's logit leads the best of the others. Negative for a mistake."""
    right = logits.gather(1, labels[:, None])[:, 0]
    return right - logits.scatter(1, labels[:, None], -math.inf).amax(dim=1)


@dataclass
class HardestBatches(Batches):
    """Each epoch takes the share of the pictures that had the lowest margins when last seen.

    `shares` has a share for each epoch, and its last one repeats. Train with the loss function
    that `watching` returns, which notes the margins, so that they cost no extra forward pass.
    """

    shares: Sequence[float] = (1, 0.5)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.shares and all(0 < share <= 1 for share in self.shares)):
            raise VislibError(f"shares must be above 0 and at most 1, not {self.shares}")
        if self.mix:
            raise VislibError("a blended picture has no margin, so `mix` cannot go with `shares`")
        self.margins = torch.full_like(self.labels, -math.inf, dtype=torch.float32)  # unseen
        self.state["margins"] = self.margins

    def count(self, epoch: int) -> int:
        return max(1, round(self.shares[min(epoch, len(self.shares) - 1)] * len(self.data)))

    def choose(self) -> Iterator[Tensor]:
        if self.epoch > 0 and self.margins.isneginf().all():
            raise VislibError("no margins were noted; train with batches.watching(loss_function)")
        mixed = torch.randperm(len(self.data))  # so that ties fall at random
        ranked = mixed[self.margins.cpu()[mixed].argsort(stable=True)]
        hardest = ranked[torch.randperm(self.count(self.epoch))]
        for chosen in hardest.split(self.batch_size):
            self.chosen = chosen
            yield chosen

    def watching(self, loss_function: LossFunction) -> LossFunction:
        def watched(logits: Tensor, labels: Tensor) -> Tensor:
            if logits.requires_grad:  # otherwise these are validation pictures
                self.margins[self.chosen] = margins(logits.detach(), labels).to(self.margins)
            return loss_function(logits, labels)

        return watched
