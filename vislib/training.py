"""The training loop. Every chapter and every recipe runs through it."""

import random
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from operator import length_hint
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.amp import GradScaler
from torch.nn import functional
from torch.nn.modules.batchnorm import _BatchNorm
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau
from tqdm import tqdm

from vislib.checkpoints import load_checkpoint, save_checkpoint
from vislib.devices import arrange_memory, best_device, computing_in, fast_precision
from vislib.errors import VislibError
from vislib.evaluation import BatchSource, LossFunction, count_correct, evaluate
from vislib.files import PathLike

DIVERGED = (
    "Training stopped: the loss or the weights became NaN or infinite. Try a learning rate ten "
    "times smaller, check that the inputs are normalised and hold no NaN, or pass clip_norm=1.0."
)


@dataclass(frozen=True)
class Epoch:
    """What happened in one pass through the training data."""

    number: int  # from 1
    loss: float
    accuracy: float
    learning_rate: float  # as the epoch began
    seconds: float  # without validation
    validation_loss: float | None = None
    validation_accuracy: float | None = None

    def __str__(self) -> str:
        line = f"epoch {self.number:2}: loss {self.loss:.3f}, accuracy {self.accuracy:.1%}"
        if self.validation_accuracy is not None:
            line += f", validation accuracy {self.validation_accuracy:.1%}"
        return f"{line} ({self.seconds:.1f} s)"


def seed_everything(seed: int) -> None:
    """Seed all three generators that a model or a data set might draw from."""
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002
    torch.manual_seed(seed)


def train_one_epoch(
    model: nn.Module,
    batches: BatchSource,
    optimizer: Optimizer,
    loss_function: LossFunction,
    schedule: LRScheduler | None,
    clip_norm: float | None,
    device: torch.device,
    precision: torch.dtype,
    scaler: GradScaler,
) -> tuple[float, float]:
    """Take one step for each batch, and return the mean loss and the accuracy."""
    model.train()
    batch_norms = [m for m in model.modules() if isinstance(m, _BatchNorm) and m.training]
    total_loss, correct, seen = torch.zeros((), device=device), torch.zeros((), device=device), 0
    for step, (inputs, labels) in enumerate(batches):
        inputs, labels = inputs.to(device), labels.to(device)
        if step == 0:
            layout = arrange_memory(model, inputs)
        # One leftover picture has no batch statistics, so batch norm uses its running ones.
        for layer in batch_norms:
            layer.training = len(labels) > 1 or seen == step

        optimizer.zero_grad()
        with computing_in(precision, device):
            logits = model(inputs.contiguous(memory_format=layout)).float()
        loss = loss_function(logits, labels)
        scaler.scale(loss).backward()  # the scaler does nothing unless the precision is float16
        if clip_norm is not None:
            scaler.unscale_(optimizer)
            nn.utils.clip_grad_norm_(model.parameters(), clip_norm)
        scale = scaler.get_scale()
        scaler.step(optimizer)
        scaler.update()
        if schedule is not None and scaler.get_scale() >= scale:  # it falls when a step is skipped
            schedule.step()

        total_loss += loss.detach() * len(labels)
        correct += count_correct(logits, labels)
        seen += len(labels)
        if step % 20 == 0 and not total_loss.isfinite():  # looking makes a GPU wait, so look seldom
            raise VislibError(DIVERGED)
    if seen == 0:
        raise VislibError("there are no batches to train on; a generator can be read only once")
    if not all(values.isfinite().all() for values in [total_loss, *model.parameters()]):
        raise VislibError(DIVERGED)
    return total_loss.item() / seen, correct.item() / seen


def fit(
    model: nn.Module,
    batches: BatchSource,
    optimizer: Optimizer,
    epochs: int,
    *,
    validation: BatchSource | None = None,
    loss_function: LossFunction = functional.cross_entropy,
    schedule: LRScheduler | None = None,
    clip_norm: float | None = None,
    seed: int = 0,
    checkpoint: PathLike | None = None,
    device: torch.device | str | None = None,
    precision: torch.dtype | None = None,
    progress: bool = True,
) -> Iterator[Epoch]:
    """Train the model, yielding each epoch's result. Nothing happens until you loop over it:

        history = list(fit(model, batches, optimizer, epochs=5))

    `schedule` steps after every batch, except `ReduceLROnPlateau`, which follows the validation
    loss after every epoch. With `checkpoint`, that file is written after each epoch; if it exists,
    its epochs are yielded again and training carries on from there.
    """
    device = torch.device(device or best_device())
    precision = precision or fast_precision(device)
    model.to(device)
    scaler = GradScaler(device.type, enabled=precision == torch.float16)
    plateau = schedule if isinstance(schedule, ReduceLROnPlateau) else None
    if plateau and validation is None:
        raise VislibError("ReduceLROnPlateau follows the validation loss, so pass validation=")

    parts: dict[str, Any] = {"model": model, "optimizer": optimizer, "scaler": scaler}
    if schedule is not None:
        parts["schedule"] = schedule
    if hasattr(batches, "state_dict"):
        parts["batches"] = batches
    if hasattr(batches, "set_epoch"):
        batches.set_epoch(0)  # its length may depend on the epoch
    settings = describe_training(model, batches, optimizer, schedule)
    settings |= {"epochs": epochs, "seed": seed, "clip_norm": clip_norm}
    history = []
    if checkpoint and Path(checkpoint).exists():
        history = resume(Path(checkpoint), parts, settings)
        yield from history

    for index in range(len(history), epochs):
        # Each epoch has a seed of its own, so a resumed run draws what an unbroken one would.
        seed_everything(seed * 100_003 + index)
        if hasattr(batches, "set_epoch"):
            batches.set_epoch(index)
        rate, start = float(optimizer.param_groups[0]["lr"]), time.perf_counter()
        title = f"epoch {index + 1}/{epochs}"
        with tqdm(batches, title, leave=False, delay=1, mininterval=1, disable=not progress) as bar:
            loss, accuracy = train_one_epoch(
                model, bar, optimizer, loss_function, None if plateau else schedule,
                clip_norm, device, precision, scaler,
            )  # fmt: skip
        seconds = time.perf_counter() - start

        scores: tuple[float, ...] = ()
        if validation is not None:
            result = evaluate(model, validation, loss_function, device=device, precision=precision)
            scores = (result.loss, result.accuracy)
            if plateau:
                plateau.step(result.loss)
        history.append(Epoch(index + 1, loss, accuracy, rate, seconds, *scores))
        if checkpoint:
            state = {name: part.state_dict() for name, part in parts.items()}
            record = {"settings": settings, "history": [asdict(epoch) for epoch in history]}
            save_checkpoint(Path(checkpoint), state | record)
        yield history[-1]


def describe_training(
    model: nn.Module, batches: BatchSource, optimizer: Optimizer, schedule: LRScheduler | None
) -> dict[str, Any]:
    """Enough to tell that a checkpoint belongs to some other run."""
    return {
        "model": repr(model),
        "number of batches": length_hint(batches) or None,  # a stream has no length
        "optimizer": f"{type(optimizer).__name__} {optimizer.defaults}",
        "schedule": type(schedule).__name__,
    }


def resume(checkpoint: Path, parts: dict[str, Any], settings: dict[str, Any]) -> list[Epoch]:
    state = load_checkpoint(checkpoint)
    if changed := [name for name in settings if state["settings"].get(name) != settings[name]]:
        raise VislibError(
            f"{checkpoint} belongs to another run (different {', '.join(changed)}). "
            "Choose another file, or delete it to start afresh."
        )
    for name, part in parts.items():
        if state.get(name):  # the scaler has no state if the run began in another precision
            part.load_state_dict(state[name])
    return [Epoch(**epoch) for epoch in state["history"]]
