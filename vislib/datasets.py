"""Data sets held in memory as tensors, and their division into splits."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import torch
from torch import Tensor
from torch.utils.data import Dataset

from vislib.downloads import download_cifar10, download_mnist
from vislib.errors import VislibError
from vislib.files import data_folder
from vislib.practice import practice_chosen, practice_mnist

if TYPE_CHECKING:
    from torchvision.datasets import CIFAR10


@dataclass(frozen=True, eq=False)
class ImageSet(Dataset):
    """Labelled pictures of one size. To a `DataLoader`, it gives them as floats from 0 to 1."""

    images: Tensor  # uint8, (pictures, channels, height, width)
    labels: Tensor  # int64, each an index into `classes`
    classes: list[str]
    paths: Sequence[Path] = ()  # each picture's file, if they came from a folder
    name: str = "your own pictures"  # for a saved run's record
    whole: bool = False  # whether they are whole photos, squashed, and not central squares

    def __post_init__(self) -> None:
        if self.images.dtype != torch.uint8 or self.images.ndim != 4:
            raise VislibError(
                "images must be uint8 with shape (pictures, channels, height, width), "
                f"not {self.images.dtype} with shape {tuple(self.images.shape)}"
            )
        if len(self.images) != len(self.labels):
            raise VislibError(f"there are {len(self.images)} images but {len(self.labels)} labels")

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, position: int) -> tuple[Tensor, Tensor]:
        return self.images[position] / 255, self.labels[position]

    def subset(self, which: Tensor | slice) -> "ImageSet":
        """The pictures at these positions, in this slice, or where this mask is true."""
        positions = torch.arange(len(self))[which].tolist() if self.paths else []
        paths = [self.paths[position] for position in positions]
        return replace(self, images=self.images[which], labels=self.labels[which], paths=paths)

    def only(self, classes: Sequence[str]) -> "ImageSet":
        """Keep these classes, and number them from 0 in the order given."""
        if unknown := [name for name in classes if name not in self.classes]:
            raise VislibError(f"no class {unknown[0]!r}; choose from {', '.join(self.classes)}")
        renumber = torch.tensor([classes.index(n) if n in classes else -1 for n in self.classes])
        labels = renumber[self.labels]
        return replace(self, labels=labels, classes=list(classes)).subset(labels >= 0)

    def split(self, fraction: float, seed: int = 0) -> tuple["ImageSet", "ImageSet"]:
        """Return the rest, and a random `fraction` of each class."""
        order = torch.randperm(len(self), generator=torch.Generator().manual_seed(seed))
        held_out = torch.zeros(len(self), dtype=torch.bool)
        are_classes = self.labels.ndim == 1 and not self.labels.is_floating_point()
        kinds = self.labels if are_classes else torch.zeros(len(self))
        for kind in kinds.unique():
            members = order[kinds[order] == kind]
            held_out[members[: round(fraction * len(members))]] = True
        return self.subset(~held_out), self.subset(held_out)


class Splits(NamedTuple):
    """The three parts of a data set."""

    train: ImageSet  # to learn from
    validation: ImageSet  # to choose with
    test: ImageSet  # to report, once

    @classmethod
    def without_test(cls, train: ImageSet, validation: ImageSet | None = None) -> "Splits":
        """For a trial run, which should not look at the test pictures. Missing splits are empty."""
        nothing = train.subset(slice(0))
        return cls(train, validation or nothing, nothing)

    def only(self, classes: Sequence[str]) -> "Splits":
        return Splits(*(split.only(classes) for split in self))


def open_cifar10(train: bool = True, transform: Callable | None = None) -> "CIFAR10":
    """torchvision's CIFAR-10, downloaded on first use."""
    from torchvision.datasets import CIFAR10  # slow to import

    from vislib.practice_cifar10 import PracticeCIFAR10

    if practice_chosen():
        return PracticeCIFAR10(train, transform)
    download_cifar10(data_folder())
    return CIFAR10(data_folder(), train=train, transform=transform)


def load_cifar10(validation_fraction: float = 0.1) -> Splits:
    """CIFAR-10 as tensors. The same training pictures are held out for validation every time."""
    train, test = (
        ImageSet(
            torch.from_numpy(dataset.data).permute(0, 3, 1, 2),
            torch.tensor(dataset.targets),
            dataset.classes,
            name="practice" if practice_chosen() else "CIFAR-10",
        )
        for dataset in (open_cifar10(train=True), open_cifar10(train=False))
    )
    return Splits(*train.split(validation_fraction), test)


def load_mnist(validation_fraction: float = 0.1) -> Splits:
    """MNIST as tensors, downloaded on first use: white digits on black, of 28 x 28 pixels."""
    from torchvision.datasets import MNIST  # slow to import

    def load(train: bool) -> ImageSet:
        if practice_chosen():
            images, labels = map(torch.from_numpy, practice_mnist(train))
            return ImageSet(images.unsqueeze(1), labels, list("0123456789"), name="practice")
        download_mnist(data_folder())
        mnist = MNIST(data_folder(), train=train)
        return ImageSet(mnist.data.unsqueeze(1), mnist.targets, list("0123456789"), name="MNIST")

    return Splits(*load(train=True).split(validation_fraction), load(train=False))
