"""Learn a folder from its pixels alone, with the small CNN."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor

from vislib.augment import random_shift
from vislib.batches import Batches
from vislib.calibration import fit_temperature
from vislib.checkpoints.identity import fingerprint
from vislib.datasets import ImageSet, Splits
from vislib.evaluation import Evaluation, evaluate
from vislib.experiments import OutputFolder, Recipe, train_recipe
from vislib.folders.division import Division, split_pixels
from vislib.folders.head import apply_temperature, class_weights, weighted_loss
from vislib.folders.photos import Photos
from vislib.muon import muon
from vislib.preprocessing import Preprocessing
from vislib.runs import Run

EPOCHS = 40


@dataclass
class FromScratch:
    """Keeps each photo as pixels, and trains a whole network on them."""

    precision: torch.dtype
    preprocessing = Preprocessing.unscaled(96)

    def encode(self, pixels: Tensor) -> Tensor:
        return pixels

    def train(
        self, photos: Photos, division: Division, seed: int, output: OutputFolder, say: Callable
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
        checkpoint = output.checkpoint(fingerprint([train, validation]))
        with output.logging(say) as log:
            splits = Splits.without_test(train, validation)
            run = train_recipe(recipe, splits, seed, self.precision, checkpoint, log)
        del run.metrics["recipe"]

        result = self.evaluate(run, validation.images, validation.labels)
        weights = class_weights(result.labels, len(train.classes))
        temperature = fit_temperature(result.logits, result.labels, weights)
        apply_temperature([*run.model.children()][-1], temperature)
        run.metrics["chosen"] = {"temperature": temperature}
        return run

    def evaluate(self, run: Run, pixels: Tensor, labels: Tensor) -> Evaluation:
        batches = Batches(ImageSet(pixels, labels, run.classes), run.preprocessing)
        return evaluate(run.predictor(), batches, precision=self.precision)
