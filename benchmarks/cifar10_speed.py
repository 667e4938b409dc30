"""A fast recipe against its rival: python -m benchmarks.cifar10_speed RECIPE [--float32]

`--float32` turns mixed precision off on both sides. The record recipe's time is then scaled from a
few steps, so it has no accuracy.
"""

import argparse
import statistics

import torch

from benchmarks.common import record, train_with_command
from benchmarks.rivals import run_record, time_textbook
from vislib.devices import best_device, fast_precision

SEEDS = (21, 22, 23)  # none was used in tuning


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", choices=["cifar10-90", "cifar10-94"])
    parser.add_argument("--float32", action="store_true")
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    options = parser.parse_args()
    flags = ["--float32"] * options.float32
    runs = [
        train_with_command(options.recipe, "--seed", str(seed), *flags) for seed in options.seeds
    ]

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
