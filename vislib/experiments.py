"""Carry out a recipe: build its parts, hand them to `fit`, score the result and save it."""

import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path

import torch
from torch.nn import functional

from vislib.batches import Batches
from vislib.checkpoints import load_checkpoint
from vislib.datasets import Splits
from vislib.devices import best_device, fast_precision, keep_freed_memory
from vislib.evaluation import evaluate
from vislib.files import PathLike
from vislib.hardest import HardestBatches
from vislib.models import ARCHITECTURES
from vislib.models.backbones import preprocessing_for
from vislib.muon import Muon
from vislib.outputs import OutputFolder
from vislib.practice import practice_chosen
from vislib.preprocessing import Preprocessing
from vislib.recipes import Recipe
from vislib.runs import Run
from vislib.schedules import make_schedule
from vislib.training import Epoch, fit, seed_everything


def train_recipe(
    recipe: Recipe,
    splits: Splits,
    seed: int = 0,
    precision: torch.dtype | None = None,
    checkpoint: Path | None = None,
    report: Callable[[Epoch], None] = print,
) -> Run:
    """Train a new model, then score the test split if it holds any pictures."""
    earlier = load_checkpoint(checkpoint)["history"] if checkpoint and checkpoint.exists() else []
    start = time.perf_counter() - sum(epoch["seconds"] for epoch in earlier)
    device = best_device()
    precision = precision or fast_precision(device)
    classes = splits.train.classes
    keep_freed_memory()

    seed_everything(seed)
    build = partial(ARCHITECTURES[recipe.architecture], classes=len(classes), **recipe.arguments)
    if recipe.pretrained:
        model = build(pretrained=True)
        preprocessing = preprocessing_for(model, splits.train.images.shape[-1])
    else:
        model, preprocessing = build(), Preprocessing.measure(splits.train.images)
    if recipe.initialise:
        recipe.initialise(model, preprocessing(splits.train.images[:2000]))
    kind = partial(HardestBatches, shares=recipe.shares) if recipe.shares else Batches
    batches = kind(
        splits.train, preprocessing, recipe.batch_size,
        shuffle=True, flip=recipe.flip, augment=recipe.augment, sizes=recipe.sizes, mix=recipe.mix,
    )  # fmt: skip
    optimizer = recipe.optimizer(model.to(device))
    if isinstance(optimizer, Muon):
        optimizer.precision = precision
    cross_entropy = partial(functional.cross_entropy, label_smoothing=recipe.label_smoothing)
    loss_function = recipe.loss_function or cross_entropy
    if isinstance(batches, HardestBatches):
        loss_function = batches.watching(loss_function)
    history = []
    for epoch in fit(
        model,
        batches,
        optimizer,
        recipe.epochs,
        validation=Batches(splits.validation, preprocessing) if splits.validation else None,
        loss_function=loss_function,
        schedule=make_schedule(recipe.schedule, optimizer, batches.steps(recipe.epochs)),
        clip_norm=recipe.clip_norm,
        seed=seed,
        checkpoint=checkpoint,
        precision=precision,
    ):
        report(epoch)
        history.append(asdict(epoch))

    metrics = {
        "recipe": recipe.name,
        "seed": seed,
        "data": "practice" if practice_chosen() else recipe.data,
        "classes": classes,
        "device": device.type,
        "precision": str(precision).removeprefix("torch."),
        "train_seconds": time.perf_counter() - start,
        "history": history,
    }
    run = Run(
        model.eval(), classes, preprocessing,
        recipe.architecture, recipe.arguments, recipe.mirror, metrics, recipe.shifts,
    )  # fmt: skip
    if splits.test:
        test = Batches(splits.test, preprocessing)
        plain = evaluate(model, test, precision=precision).accuracy
        metrics |= {"test_accuracy": plain, "test_accuracy_plain": plain}
        if (predictor := run.predictor()) is not model:
            metrics["test_accuracy"] = evaluate(predictor, test, precision=precision).accuracy
    return run


def train_to_folder(
    recipe: Recipe, folder: PathLike, seed: int = 0, precision: torch.dtype | None = None
) -> Run:
    """Train with checkpoints and TensorBoard logs, resuming this same run if it was stopped."""
    output = OutputFolder(folder, recipe=recipe.name, seed=seed, practice=practice_chosen())
    splits = recipe.load()
    output.begin()
    with output.logging(partial(print, file=sys.stderr)) as report:
        run = train_recipe(recipe, splits, seed, precision, output.checkpoint(), report)
    output.finish(run)
    return run
