"""Learn a folder by training the whole backbone, starting from the frozen one's answers."""

import copy
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from functools import partial
from math import ceil

import torch
from torch import Tensor

from vislib.augment import random_shift
from vislib.errors import VislibError
from vislib.evaluation import evaluate
from vislib.experiments import OutputFolder
from vislib.familiarity import embed
from vislib.folders.division import Division
from vislib.folders.frozen import OnFrozenFeatures
from vislib.folders.head import apply_temperature, calibrate, class_weights, weighted_loss
from vislib.folders.photos import Photos
from vislib.images import read_in_batches
from vislib.preprocessing import Preprocessing
from vislib.runs import Run
from vislib.schedules import make_schedule
from vislib.training import fit

RATE, PHOTOS_SEEN, MOST_EPOCHS = 2e-5, 2000, 8


@dataclass
class FromFiles:
    """Batches that are decoded as they are needed, so that memory does not grow with the folder."""

    photos: Photos
    which: Tensor
    steps: Preprocessing
    training: bool = False

    def __len__(self) -> int:
        return ceil(self.which.sum() / 16)

    def __iter__(self) -> Iterator[tuple[Tensor, Tensor]]:
        order = self.which.nonzero().flatten()
        order = order[torch.randperm(len(order))] if self.training else order
        for batch in read_in_batches(self.read, order.tolist()):
            if errors := [one for _, one in batch if isinstance(one, VislibError)]:
                raise errors[0]  # it could be read a moment ago
            pixels = torch.stack([one for _, one in batch if isinstance(one, Tensor)])
            pixels = random_shift(pixels, pixels=8) if self.training else pixels
            yield self.steps(pixels), self.photos.labels[[index for index, _ in batch]]

    def read(self, index: int) -> Tensor:
        return self.steps.pixels(self.steps.open(self.photos.files[index].path))


class FineTuned(OnFrozenFeatures):
    """Keeps the frozen model unless the tuned one does better on the validation photos."""

    def train(  # type: ignore[override]
        self,
        photos: Photos,
        division: Division,
        seed: int,
        say: Callable,
        output: OutputFolder | None,
    ) -> Run:
        frozen = self.train_head(photos, division, seed, refit=False)
        (train, validation, _), model = division.masks(), copy.deepcopy(frozen.model)
        validation = validation if validation.any() else train
        batches = FromFiles(photos, train, self.preprocessing, training=True)
        checking = FromFiles(photos, validation, self.preprocessing)
        epochs = min(MOST_EPOCHS, max(2, round(PHOTOS_SEEN / int(train.sum()))))
        optimizer = torch.optim.AdamW(model.requires_grad_(True).parameters(), RATE)
        weights = class_weights(photos.labels[train], len(frozen.classes))
        model.train().get_submodule("backbone").eval()  # 16 photos are too few for batch norm
        history = []
        with output.logging(say) if output else nullcontext(say) as log:
            for epoch in fit(
                model, batches, optimizer, epochs, validation=checking, seed=seed, clip_norm=1,
                schedule=make_schedule("one-cycle", optimizer, epochs * len(batches)),
                loss_function=partial(weighted_loss, weights=weights), precision=self.precision,
            ):  # fmt: skip
                log(epoch)
                history.append(asdict(epoch))

        truth = photos.labels[validation]
        before, _ = calibrate(super().answer(frozen, photos, validation)[0], truth)
        after, temperature = calibrate(
            evaluate(model, checking, precision=self.precision).logits, truth
        )
        better = bool(after.mean() < before.mean())
        frozen.metrics["history"], frozen.metrics["chosen"]["fine_tuned"] = history, better
        if not better:
            return frozen
        frozen.metrics["chosen"]["temperature"] = temperature
        apply_temperature(model.get_submodule("head"), temperature)
        return replace(frozen, model=model.cpu().eval())

    def answer(self, run: Run, photos: Photos, which: Tensor) -> tuple[Tensor, Tensor]:
        batches = FromFiles(photos, which, self.preprocessing)
        return embed(run.model, (inputs for inputs, _ in batches), precision=self.precision)
