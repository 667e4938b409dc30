"""A quick stand-in for `DataLoader`, for pictures that fit in memory."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from vislib.augment import mirror
from vislib.datasets import ImageSet
from vislib.devices import best_device
from vislib.errors import VislibError
from vislib.preprocessing import Preprocessing
from vislib.steps import LossFunction


@dataclass
class Batches:
    """Yields (inputs, labels) on the device, slicing a whole batch at a time. Drops nothing.

    `flip` mirrors a random half of the pictures in one epoch and the other half in the next, so two
    epochs show every picture both ways. `augment` changes a uint8 batch. `sizes` gives the side to
    shrink pictures to in each of the first epochs, which makes those epochs cheap. `mix` changes
    the inputs and their labels together, as torchvision's `MixUp` does. Labels that are masks are
    flipped with their pictures.
    """

    data: ImageSet
    preprocessing: Preprocessing
    batch_size: int = 250
    shuffle: bool = False
    flip: bool = False
    augment: Callable[[Tensor], Tensor] | None = None
    sizes: Sequence[int] = ()
    device: torch.device | str | None = None
    mix: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None = None

    def __post_init__(self) -> None:
        if self.batch_size < 1:
            raise VislibError(f"batch_size must be at least 1, not {self.batch_size}")
        self.has_masks = self.data.labels.ndim >= 3
        fits = self.data.labels.shape[-2:] == self.data.images.shape[-2:]
        if self.has_masks and (self.augment or self.sizes or (self.flip and not fits)):
            raise VislibError("that would move pictures away from their labels; use mix= for both")
        device = self.device or best_device()
        self.images, self.labels = self.data.images.to(device), self.data.labels.to(device)
        self.state = {"flipped": torch.zeros(len(self.data), dtype=torch.bool)}
        self.epoch = 0

    def state_dict(self) -> dict[str, Tensor]:
        """What it remembers from epoch to epoch, which `fit` keeps in its checkpoints."""
        return self.state

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        for name, values in state.items():
            self.state[name].copy_(values)

    def set_epoch(self, epoch: int) -> None:
        """`fit` calls this, so that a resumed run carries on from the right epoch."""
        self.epoch = epoch

    def watching(self, loss_function: LossFunction) -> LossFunction:
        """The loss to train with. `HardestBatches` notes what it sees; these need not."""
        return loss_function

    def count(self, epoch: int) -> int:
        """How many pictures an epoch shows."""
        return len(self.data)

    def steps(self, epochs: int) -> int:
        """How many batches there are in a whole run, which a schedule needs to know."""
        return sum(math.ceil(self.count(epoch) / self.batch_size) for epoch in range(epochs))

    def __len__(self) -> int:
        return math.ceil(self.count(self.epoch) / self.batch_size)

    def choose(self) -> Iterator[Tensor]:
        """The positions of each batch's pictures."""
        count = len(self.data)
        order = torch.randperm(count) if self.shuffle else torch.arange(count)
        for start in range(0, count, self.batch_size):
            yield order[start : start + self.batch_size]

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        epoch, flipped = self.epoch, self.state["flipped"]
        if self.flip and epoch == 0:
            flipped.bernoulli_(0.5)
        for chosen in self.choose():
            images, labels = self.images[chosen], self.labels[chosen]
            if self.flip:
                which = flipped[chosen] ^ (epoch % 2 == 1)
                images = mirror(images, which)
                labels = mirror(labels, which) if self.has_masks else labels
            if self.augment:
                images = self.augment(images)
            inputs = self.preprocessing(images)
            if epoch < len(self.sizes):
                inputs = functional.interpolate(inputs, self.sizes[epoch], mode="bilinear")
            batch = inputs.contiguous(), labels
            yield self.mix(*batch) if self.mix else batch
        self.epoch = epoch + 1
