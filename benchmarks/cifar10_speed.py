"""A fast recipe against its rival: python -m benchmarks.cifar10_speed RECIPE [--float32]

`--float32` turns mixed precision off on both sides, and runs one seed. For `cifar10-94` it scales
both times from a part of the work, and so gives no accuracy.
"""

import argparse
import statistics
from typing import Any

import torch

from benchmarks.common import record, train_with_command
from benchmarks.rivals import run_record, time_textbook
from vislib.datasets import Splits
from vislib.devices import best_device, fast_precision
from vislib.experiments import train_recipe
from vislib.recipes import RECIPES, Recipe

SEEDS = (21, 22, 23)  # none was used in tuning


def scale_in_float32(recipe: Recipe, parts: int = 5) -> dict[str, Any]:
    """Time every epoch of the recipe, but on a fifth of the pictures."""
    train = recipe.load().train
    some = Splits.without_test(train.subset(slice(len(train) // parts)))
    run = train_recipe(recipe, some, SEEDS[0], torch.float32, report=lambda _: None)
    return {"seed": SEEDS[0], "train_seconds": parts * run.metrics["train_seconds"], "scaled": True}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=["cifar10-90", "cifar10-94"])
    parser.add_argument("--float32", action="store_true")
    options = parser.parse_args()
    if not options.float32:
        runs = [train_with_command(options.recipe, "--seed", str(seed)) for seed in SEEDS]
    elif options.recipe == "cifar10-90":
        runs = [train_with_command(options.recipe, "--seed", str(SEEDS[0]), "--float32")]
    else:
        runs = [scale_in_float32(RECIPES[options.recipe])]

    if options.recipe == "cifar10-90":
        rival = time_textbook()
    else:
        precision = torch.float32 if options.float32 else fast_precision(best_device())
        rival = run_record(precision, in_full=not options.float32)
    seconds = statistics.mean(run["train_seconds"] for run in runs)
    results = {"runs": runs, "rival": rival, "times_sooner": rival["seconds"] / seconds}
    record(options.recipe + "-float32" * options.float32, results)


if __name__ == "__main__":
    main()
