"""Learn a folder from its pixels alone, with the small CNN."""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import torch

from vislib.batches import Batches
from vislib.calibration import apply_temperature, fit_temperature
from vislib.datasets import Splits
from vislib.evaluation import evaluate
from vislib.experiments import train_recipe
from vislib.folders.division import Division, split_pixels
from vislib.folders.photos import Photos
from vislib.outputs import OutputFolder
from vislib.recipes import RECIPES
from vislib.runs import Run, to_json
from vislib.splitting import class_weights, weighted_loss


def train_from_scratch(
    photos: Photos,
    division: Division,
    seed: int,
    precision: torch.dtype,
    output: OutputFolder,
    report: Callable[[object], None],
) -> Run:
    splits = split_pixels(photos, division)
    recipe, classes = RECIPES["weather-small"], len(photos.layout.classes)
    recipe = replace(
        recipe,
        # A large folder takes enough steps in fewer epochs.
        epochs=round(recipe.epochs * min(1, 1000 / len(splits.train)) ** 0.5),
        loss_function=partial(weighted_loss, weights=class_weights(splits.train.labels, classes)),
        flip=False,  # left and right may be what tells the classes apart
        mirror=False,
    )
    digest = hashlib.sha256(to_json(photos.layout.classes))
    for values in (photos.values, photos.labels, division.parts):
        digest.update(values.numpy().data)
    with output.logging(report) as log:
        run = train_recipe(
            recipe, Splits.without_test(splits.train, splits.validation),
            seed, precision, output.checkpoint(digest.hexdigest()[:16]), log,
        )  # fmt: skip
    del run.metrics["recipe"]

    result = evaluate(run.model, Batches(splits.validation, run.preprocessing), precision=precision)
    weights = class_weights(result.labels, classes)
    temperature = fit_temperature(result.logits, result.labels, weights)
    apply_temperature([*run.model.children()][-1], temperature)
    run.metrics |= {"backbone": None, "chosen": {"temperature": temperature}}
    return run
