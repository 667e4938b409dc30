"""Carry out a recipe: build its parts, hand them to `fit`, score the result and save it."""

import sys
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

import torch

from vislib.batches import Batches
from vislib.datasets import Splits
from vislib.devices import best_device, choose_hardware, seeded
from vislib.evaluation import evaluate
from vislib.experiments.outputs import OutputFolder
from vislib.experiments.recipe import Recipe
from vislib.files import PathLike
from vislib.memory import keep_freed_memory
from vislib.practice import practice_chosen
from vislib.runs import Run
from vislib.schedules import make_schedule
from vislib.training import Epoch, fit


def describe_run(data: str, seed: int, precision: torch.dtype, start: float) -> dict[str, Any]:
    """What every `metrics.json` says of how its run was made."""
    return {
        "seed": seed,
        "data": data,
        "device": best_device().type,
        "precision": str(precision).removeprefix("torch."),
        "train_seconds": time.perf_counter() - start,
    }


def train_recipe(
    recipe: Recipe,
    splits: Splits,
    seed: int = 0,
    precision: torch.dtype | None = None,
    checkpoint: Path | None = None,
    report: Callable[[Epoch], None] = print,
) -> Run:
    """Train a new model, then score the test split if it holds any pictures."""
    start, (device, precision) = time.perf_counter(), choose_hardware(precision=precision)
    keep_freed_memory()
    with seeded(seed, device):
        model, preprocessing = recipe.make_model(splits.train)
    batches, loss_function = recipe.make_batches(splits.train, preprocessing)
    optimizer, history = recipe.optimizer(model.to(device)), []
    for epoch in fit(
        model, batches, optimizer, recipe.epochs,
        validation=Batches(splits.validation, preprocessing) if splits.validation else None,
        schedule=make_schedule(recipe.schedule, optimizer, batches.steps(recipe.epochs)),
        loss_function=loss_function, clip_norm=recipe.clip_norm, seed=seed, checkpoint=checkpoint,
        precision=precision,
    ):  # fmt: skip
        report(epoch)
        history.append(asdict(epoch))
        start -= epoch.seconds if batches.epoch == 0 else 0  # it was trained before a stop

    metrics = describe_run(recipe.data or splits.train.name, seed, precision, start)
    metrics |= {"classes": splits.train.classes, "recipe": recipe.name, "history": history}
    name = recipe.architecture if isinstance(recipe.architecture, str) else None
    run = Run(
        model.eval(), splits.train.classes, preprocessing,
        name, recipe.arguments, recipe.mirror, metrics, recipe.shifts,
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
