"""Learning-rate schedules by name, measured in steps (one step is one batch)."""

import math
from collections.abc import Callable

from torch.optim import Optimizer, lr_scheduler
from torch.optim.lr_scheduler import LRScheduler

from vislib.errors import VislibError


def make_schedule(name: str, optimizer: Optimizer, steps: int) -> LRScheduler:
    """A schedule that lasts `steps` steps and peaks at the optimiser's own learning rate.

    The names are constant, step, exponential, plateau, linear, cosine and one-cycle.
    """
    peaks = [group["lr"] for group in optimizer.param_groups]
    schedules: dict[str, Callable[[], LRScheduler]] = {
        "constant": lambda: lr_scheduler.LambdaLR(optimizer, lambda _: 1),
        "step": lambda: lr_scheduler.StepLR(optimizer, math.ceil(0.4 * steps), gamma=0.1),
        "exponential": lambda: lr_scheduler.ExponentialLR(optimizer, gamma=0.01 ** (1 / steps)),
        "plateau": lambda: lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.3, patience=2),
        "linear": lambda: lr_scheduler.LambdaLR(optimizer, lambda step: max(0, 1 - step / steps)),
        "cosine": lambda: lr_scheduler.CosineAnnealingLR(optimizer, steps),
        "one-cycle": lambda: lr_scheduler.OneCycleLR(
            optimizer, peaks, total_steps=steps, anneal_strategy="linear", cycle_momentum=False
        ),
    }
    if name not in schedules:
        raise VislibError(f"no schedule {name!r}; choose from {', '.join(schedules)}")
    return schedules[name]()
