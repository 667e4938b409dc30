"""Learn a folder from its pixels alone, with the small CNN."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from vislib.augment import random_shift
from vislib.checkpoints.identity import fingerprint
from vislib.datasets import Splits
from vislib.experiments import OutputFolder, Recipe, train_recipe
from vislib.familiarity import embed
from vislib.folders.division import Division, split_pixels
from vislib.folders.head import apply_temperature, calibrate, class_weights, weighted_loss
from vislib.folders.photos import Photos
from vislib.muon import muon
from vislib.preprocessing import Preprocessing
from vislib.runs import Run

EPOCHS = 40


@dataclass
class FromScratch:
    """Keeps each photo as pixels, and trains a whole network on them."""

    precision: torch.dtype
    preprocessing: Preprocessing = Preprocessing.unscaled(96, whole=True)

    def encode(self, pixels: Tensor) -> Tensor:
        return pixels

    def train(
        self,
        photos: Photos,
        division: Division,
        seed: int,
        say: Callable,
        output: OutputFolder | None,
    ) -> Run:
        train, validation, _ = split_pixels(photos, division)
        weights = class_weights(train.labels, len(train.classes))
        recipe = Recipe(
            "scratch", "", "small_cnn", partial(muon, rate=0.05), batch_size=32,
            epochs=round(EPOCHS * min(1, 1000 / len(train)) ** 0.5),  # more photos need fewer
            augment=partial(random_shift, pixels=8),
            flip=False,  # left and right may be what tells the classes apart
            loss_function=partial(weighted_loss, weights=weights),
        )  # fmt: skip
        checkpoint = output.checkpoint(fingerprint([train, validation])) if output else None
        with output.logging(say) if output else nullcontext(say) as log:
            splits = Splits.without_test(train, validation)
            run = train_recipe(recipe, splits, seed, self.precision, checkpoint, log)
        del run.metrics["recipe"]

        judges = division.masks()[1 if validation else 0]
        _, temperature = calibrate(self.answer(run, photos, judges)[0], photos.labels[judges])
        apply_temperature([*run.model.children()][-1], temperature)
        run.metrics["chosen"] = {"temperature": temperature}
        return run

    def answer(self, run: Run, photos: Photos, which: Tensor) -> tuple[Tensor, Tensor]:
        batches = (photos.values[some] for some in which.nonzero().flatten().split(256))
        return embed(run.model, map(run.preprocessing, batches), precision=self.precision)

    def features(self, run: Run, photos: Photos, which: Tensor) -> Tensor:
        return self.answer(run, photos, which)[1]
