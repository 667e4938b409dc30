"""Five-fold cross-validation on the weather photos, with copies and near copies in one fold.

With --quick, only the frozen backbones are run, and the others keep their recorded results.
"""

import json
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from statistics import mean
from typing import Any

import torch
from torch import Tensor

from benchmarks.common import RESULTS, record
from vislib.datasets import ImageSet, Splits
from vislib.devices import best_device, fast_precision
from vislib.distillation import distillation_loss
from vislib.evaluation import infer
from vislib.experiments import train_recipe
from vislib.folders.division import Division, divide
from vislib.folders.frozen import OnFrozenFeatures
from vislib.folders.layout import find_layout
from vislib.folders.photos import Photos, read_photos
from vislib.folders.weather import read_weather, weather_folder
from vislib.models.backbones import DEFAULT_BACKBONE
from vislib.recipes import RECIPES, Recipe
from vislib.runs import Run
from vislib.splitting import accuracy_interval, deal

SEEDS, FOLDS = (1, 2, 3), 5
BACKBONES = ("resnet18.tv_in1k", "resnet50.a1_in1k", DEFAULT_BACKBONE)


def train(recipe: Recipe, images: Tensor, targets: Tensor, classes: list[str], seed: int) -> Run:
    splits = Splits.without_test(ImageSet(images, targets, classes))
    return train_recipe(recipe, splits, seed, report=lambda _: None)


def answer(run: Run, pixels: Tensor) -> Tensor:
    return infer(run.predictor(), map(run.preprocessing, pixels.split(256)))


def features_of(backbone: str, classes: int) -> tuple[OnFrozenFeatures, Photos]:
    way = OnFrozenFeatures(backbone, classes, fast_precision(best_device()))
    return way, read_photos(find_layout(weather_folder()), way.preprocessing, way.encode)


def main(quick: bool) -> None:
    small, medium, large = (read_weather(size) for size in (96, 128, 224))
    labels, classes, book_split = large.labels, large.layout.classes, divide(large)
    groups, never_tuned_on = large.groups, book_split.masks()[2]
    frozen = {name: features_of(name, len(classes)) for name in BACKBONES}
    student = replace(RECIPES["weather-small"], loss_function=distillation_loss)

    def train_each(known: Tensor, seed: int) -> Iterator[tuple[str, Tensor]]:
        """Each method's logits for the photos that are not `known`."""
        parts = torch.full_like(labels, 2)
        parts[known] = deal(labels[known], groups[known], (0.85, 0.15), seed)
        for name, (way, features) in frozen.items():
            run = way.train(features, Division(parts), seed)
            yield f"frozen {name}", way.answer(run, features, ~known)[0]
        if quick:
            return
        run = train(RECIPES["weather-small"], small.values[known], labels[known], classes, seed)
        yield "weather-small", answer(run, small.values[~known])
        run = train(RECIPES["weather-resnet18"], medium.values[known], labels[known], classes, seed)
        yield "weather-resnet18", answer(run, medium.values[~known])
        run = train(student, small.values[known], answer(run, medium.values[known]), classes, seed)
        yield "distilled", answer(run, small.values[~known])

    right: dict[str, Tensor] = defaultdict(lambda: torch.zeros(len(SEEDS), len(labels)))
    seconds = defaultdict(list)
    for row, seed in enumerate(SEEDS):
        folds = deal(labels, groups, [1] * FOLDS, seed)
        for held_out in (folds == fold for fold in range(FOLDS)):
            start = time.perf_counter()
            for name, logits in train_each(~held_out, seed):
                seconds[name].append(time.perf_counter() - start)
                answers = logits.argmax(dim=1)
                right[name][row, held_out] = (answers == labels[held_out]).float()
                print(seed, name, f"{right[name][row, held_out].mean():.1%}", file=sys.stderr)
                start = time.perf_counter()

    different = len(groups.unique())
    results: dict[str, Any] = {"photos": len(labels), "different": different, "seeds": SEEDS}
    if quick:
        results = json.loads((RESULTS / "weather.json").read_text()) | results
    for name, marks in right.items():
        results[name] = {
            "accuracy": marks.mean().item(),
            "by_seed": marks.mean(dim=1).tolist(),
            "interval": accuracy_interval(marks.mean().item(), different),
            "on_photos_never_tuned_on": marks[:, never_tuned_on].mean().item(),
            "seconds_a_fold": mean(seconds[name]),
        }
    record("weather", results)


if __name__ == "__main__":
    main(quick="--quick" in sys.argv)
