"""The training loop. Every chapter and every recipe runs through it, whatever the task."""

import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from math import isfinite
from os import PathLike
from typing import Any

import torch
from torch import Tensor, nn
from torch.amp import GradScaler
from torch.nn import functional
from torch.nn.modules.batchnorm import _BatchNorm
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau
from tqdm import tqdm

from vislib import steps
from vislib.devices import choose_hardware, seeded
from vislib.errors import VislibError
from vislib.running import running
from vislib.steps import LossFunction, Scores, Step

DIVERGED = (
    "Training stopped: the loss or the weights became NaN or infinite. Try a learning rate ten "
    "times smaller, check that the inputs are normalised and hold no NaN, or pass clip_norm=1.0."
)


@dataclass(frozen=True)
class Epoch:
    """What happened in one pass through the training data."""

    number: int  # from 1
    loss: float
    accuracy: float | None  # if the step gives one
    learning_rate: float  # as the epoch began
    seconds: float  # without validation
    validation_loss: float | None = None
    validation_accuracy: float | None = None
    scores: Scores = field(default_factory=dict)  # the loss and all that the step gave, by name
    validation_scores: Scores = field(default_factory=dict)

    def __post_init__(self) -> None:  # so that one made by hand, or an old run's, plots too
        for scores, start in [(self.scores, ""), (self.validation_scores, "validation_")]:
            known = {name: getattr(self, start + name) for name in ("loss", "accuracy")}
            scores |= {name: value for name, value in known.items() if value is not None}

    def __str__(self) -> str:
        checked = {f"validation {name}": value for name, value in self.validation_scores.items()}
        if self.validation_accuracy is not None:
            checked.pop("validation loss", None)  # the accuracy says more
        shown = [
            f"{name} {value:{'.1%' if name.endswith('accuracy') else '.3f'}}"
            for name, value in {**self.scores, **checked}.items()
        ]
        return f"epoch {self.number:2}: {', '.join(shown)} ({self.seconds:.1f} s)"


def learn(
    model: nn.Module, batches: Iterable[Any], step: Callable, optimizer: Optimizer,
    schedule: LRScheduler | None, clip_norm: float | None, scaler: GradScaler,
) -> Iterator[tuple[int, Tensor, Scores]]:  # fmt: skip
    """One epoch: learn from each batch in turn, and yield its size, its loss and its scores."""
    norms = [layer for layer in model.modules() if isinstance(layer, _BatchNorm)]
    if not model.training:  # as after loading. Otherwise, each layer's mode was set on purpose
        model.train()
        for layer in norms:
            layer.train(not layer.affine or any(one.requires_grad for one in layer.parameters()))
    norms, largest = [layer for layer in norms if layer.training], 0
    for number, batch in enumerate(batches):
        largest = max(largest, count := steps.count_examples(batch))
        for layer in norms:  # one leftover picture has no batch statistics, so use the running ones
            layer.training = count > 1 or largest == 1

        optimizer.zero_grad()
        loss, scores = steps.loss_and_scores(step(batch))
        scaler.scale(loss).backward()  # the scaler does nothing unless the precision is float16
        if clip_norm is not None:
            scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(model.parameters(), clip_norm)
        scale = scaler.get_scale()
        scaler.step(optimizer)
        scaler.update()
        skipped = scaler.get_scale() < scale  # the gradients overflowed float16
        if schedule and not skipped and not isinstance(schedule, ReduceLROnPlateau):
            schedule.step()

        if number % 20 == 0 and not loss.isfinite():  # looking makes a GPU wait, so look seldom
            raise VislibError(DIVERGED)
        yield count, loss, scores


def fit(
    model: nn.Module,
    batches: Iterable[Any],
    optimizer: Optimizer,
    epochs: int,
    *,
    validation: Iterable[Any] | None = None,
    loss_function: LossFunction = functional.cross_entropy,
    step: Step | None = None,
    schedule: LRScheduler | None = None,
    clip_norm: float | None = None,
    seed: int | None = None,
    checkpoint: str | PathLike[str] | None = None,
    device: torch.device | str | None = None,
    precision: torch.dtype | None = None,
    progress: bool = True,
) -> Iterator[Epoch]:
    """Train the model, yielding each epoch's result. Nothing happens until you loop over it:

        history = list(fit(model, batches, optimizer, epochs=5))

    For a task of your own, pass `step(model, batch)`, which returns the loss, alone or with a
    dictionary of scores. `schedule` steps after every batch, except `ReduceLROnPlateau`, which
    follows the validation loss after every epoch. The file `checkpoint` is written after each
    epoch; if it exists, its epochs are yielded again and training carries on from there.
    """
    device, precision = choose_hardware(device, precision)
    step = step or steps.supervised(loss_function)
    scaler = GradScaler(device.type, enabled=precision == torch.float16)
    if isinstance(schedule, ReduceLROnPlateau) and validation is None:
        raise VislibError("ReduceLROnPlateau follows the validation loss, so pass validation=")
    model.to(device)
    if hasattr(optimizer, "precision"):  # as Muon has
        optimizer.precision = precision

    history: list[Epoch] = []
    if checkpoint:
        from vislib.checkpoints import Checkpoint

        saved = Checkpoint(checkpoint, model, batches, optimizer, schedule, scaler)
        seed, history = saved.resume(Epoch, validation, step, epochs, clip_norm, seed)
        yield from history
    seed = int(torch.randint(2**31, ())) if seed is None else seed

    for index in range(len(history), epochs):
        if hasattr(batches, "set_epoch"):
            batches.set_epoch(index)
        rate, start = float(optimizer.param_groups[0]["lr"]), time.perf_counter()
        bar = tqdm(batches, f"epoch {index + 1}", leave=False, delay=1, disable=not progress)
        # Each epoch has a seed of its own, so a resumed run draws what an unbroken one would.
        with seeded(seed * 100_003 + index, device):
            with bar, running(model, device, precision, optimizer) as run:
                parts = optimizer, schedule, clip_norm, scaler
                scores = steps.average(learn(model, bar, partial(run, step), *parts))
            finite = all(weight.isfinite().all() for weight in model.parameters())
            if not (finite and isfinite(scores["loss"])):
                raise VislibError(DIVERGED)
            seconds, checked = time.perf_counter() - start, {}
            if validation is not None:
                checked = steps.measure(model, validation, step, device=device, precision=precision)
        if isinstance(schedule, ReduceLROnPlateau):
            schedule.step(checked["loss"])
        history.append(Epoch(
            index + 1, scores["loss"], scores.get("accuracy"), rate, seconds,
            checked.get("loss"), checked.get("accuracy"), scores, checked,
        ))  # fmt: skip
        if checkpoint:
            saved.save(seed, history)
        yield history[-1]
