"""The settings of one training run, and the parts that they call for."""

import copy
import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer

from vislib.batches import Batches
from vislib.datasets import ImageSet, Splits, load_cifar10
from vislib.errors import VislibError
from vislib.evaluation import infer
from vislib.hardest import HardestBatches
from vislib.models import ARCHITECTURES
from vislib.models.backbones import preprocessing_for
from vislib.preprocessing import Preprocessing
from vislib.steps import LossFunction


@dataclass(frozen=True)
class Recipe:
    """Everything that decides a training run. `recipes.RECIPES` holds the book's, by name."""

    name: str
    summary: str
    architecture: Any  # a key of `models.ARCHITECTURES`, or a model, or what builds one
    optimizer: Callable[[Any], Optimizer]  # given the model
    epochs: int
    batch_size: int = 128
    arguments: dict[str, Any] = field(default_factory=dict)  # for the architecture
    pretrained: bool = False  # start from downloaded weights; for the architecture "timm"
    data: str | None = None  # what to record the pictures as, if not by their own name
    load: Callable[[], Splits] = load_cifar10
    initialise: Callable[[Any, Tensor], None] | None = None  # given the model and sample inputs
    schedule: str = "one-cycle"
    flip: bool = True
    augment: Callable[[Tensor], Tensor] | None = None
    sizes: tuple[int, ...] = ()  # smaller pictures for the first epochs
    label_smoothing: float = 0.0
    loss_function: LossFunction | None = None  # in place of cross-entropy
    mirror: bool = False  # score the average over each picture and its mirror image
    shifts: bool = False  # and over two shifted copies, which with `mirror` makes six views
    shares: tuple[float, ...] = ()  # train each epoch on this share of the pictures, the hardest
    mix: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None = None  # such as Mixup
    clip_norm: float | None = None

    def make_model(self, train: ImageSet) -> tuple[nn.Module, Preprocessing]:
        """A new model for these pictures, and the preprocessing that it expects."""
        build: Any = ARCHITECTURES.get(self.architecture, self.architecture)
        if isinstance(build, nn.Module):  # a copy, so that every run starts from the same place
            build = partial(copy.deepcopy, build)
        if not callable(build):
            raise VislibError(f"no architecture {build!r}. For a model of your own, give its class")
        wanted = {"classes", "num_classes"} & {*inspect.signature(build).parameters}
        options: Any = dict.fromkeys(wanted, len(train.classes)) | self.arguments
        model = build(**options, pretrained=True) if self.pretrained else build(**options)
        preprocessing = Preprocessing.measure(train.images, train.whole)
        if self.pretrained:  # the pictures are already cut, so only the statistics are its own
            theirs = preprocessing_for(model)
            preprocessing = replace(preprocessing, mean=theirs.mean, std=theirs.std)
        if self.initialise:
            self.initialise(model, preprocessing(train.images[:2000]))
        inputs = preprocessing(train.images[:2])
        if (found := infer(model, [inputs]).shape[1]) != len(train.classes):
            raise VislibError(f"the model has {found} outputs, for {len(train.classes)} classes")
        return model, preprocessing

    def make_batches(self, train: ImageSet, steps: Preprocessing) -> tuple[Batches, LossFunction]:
        """The training batches, and the loss to learn from them by."""
        smoothed = partial(functional.cross_entropy, label_smoothing=self.label_smoothing)
        kind = partial(HardestBatches, shares=self.shares) if self.shares else Batches
        options: Any = {name: getattr(self, name) for name in ("flip", "augment", "sizes", "mix")}
        batches = kind(train, steps, self.batch_size, shuffle=True, **options)
        return batches, batches.watching(self.loss_function or smoothed)
