"""`cifar10-94` and the record recipe, taking turns: python -m benchmarks.cifar10_turns

A shared machine's speed drifts, which spoils a race of one after the other. Here our recipe runs
on a tenth of the pictures, the rival takes a step after each epoch, and both are scaled up.
"""

import time
from statistics import mean

from benchmarks import rivals
from benchmarks.common import record
from vislib.datasets import Splits, load_cifar10
from vislib.devices import best_device, fast_precision
from vislib.experiments import train_recipe
from vislib.memory import keep_freed_memory
from vislib.recipes import RECIPES
from vislib.training import Epoch

SCALE = 10


def main() -> None:
    keep_freed_memory()  # before the rival warms up, since our recipe turns it on for both
    train, nothing, _ = load_cifar10(validation_fraction=0)
    precision, phases = fast_precision(best_device()), []
    for epochs, bias_steps in rivals.RECORD_PHASES:
        model = rivals.record_network(winograd=False)
        batches = rivals.prepare_record(model, train)
        steps = rivals.train_record(model, batches, precision, bias_steps)
        next(steps).item()  # to warm up
        phases.append((steps, batches.steps(epochs)))
    ours: list[float] = []
    theirs: list[list[float]] = [[] for _ in phases]

    def rivals_turn(epoch: Epoch) -> None:
        ours.append(SCALE * epoch.seconds)
        phase = len(ours) % len(phases)
        (steps, count), start = phases[phase], time.perf_counter()
        next(steps).item()  # waits for a GPU to finish
        theirs[phase].append(count * (time.perf_counter() - start))

    some = train.subset(slice(len(train) // SCALE))
    train_recipe(RECIPES["cifar10-94"], Splits.without_test(some, nothing), report=rivals_turn)
    seconds = {"seconds": sum(ours), "rival_seconds": sum(map(mean, theirs))}
    ratio = seconds["rival_seconds"] / seconds["seconds"]
    record(
        f"cifar10-turns-{str(precision).removeprefix('torch.')}", seconds | {"times_sooner": ratio}
    )


if __name__ == "__main__":
    main()
