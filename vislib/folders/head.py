"""Train and calibrate a model's last, linear layer, such as the one on frozen features."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import LBFGS

from vislib.calibration import cautious_losses, fit_temperature
from vislib.steps import measure, supervised
from vislib.training import Epoch

EXACTLY: dict[str, Any] = {"device": "cpu", "precision": torch.float32}
DECAYS = (0.3, 0.03, 0.003)


@dataclass(frozen=True, eq=False)
class Head:
    layer: nn.Linear
    features: str  # the name of those that it reads
    decay: float
    temperature: float
    history: list[Epoch]


def class_weights(labels: Tensor, classes: int) -> Tensor:
    """Weights that average 1, by which a class of 20 pictures counts as much as one of 2,000."""
    return len(labels) / classes / labels.bincount(minlength=classes).clamp(min=1)


def weighted_loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """PyTorch's own mean divides by the batch's weights, which undoes them for a rare class."""
    return functional.cross_entropy(logits, labels, weights.to(logits), reduction="none").mean()


@torch.no_grad()
def apply_temperature(last_layer: nn.Module, temperature: float) -> None:
    """Dividing a linear layer's parameters divides its logits, so no extra layer is needed."""
    for parameter in last_layer.parameters():
        parameter.div_(temperature)


def train_linear(
    features: Tensor, labels: Tensor, classes: int, decay: float, validation: Sequence[Tensor] = ()
) -> tuple[nn.Linear, list[Epoch]]:
    """Fit a linear layer to standardised features. Every class counts equally, however small.

    The loss is a bowl with one lowest point, and L-BFGS finds that in a few dozen passes.
    """
    history: list[Epoch] = []
    layer = nn.utils.skip_init(nn.Linear, features.shape[1], classes)
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)  # so that a feature that is always 0 keeps a weight of 0
    step = supervised(partial(weighted_loss, weights=class_weights(labels, classes)))
    optimizer = LBFGS(
        layer.parameters(), max_iter=40, tolerance_change=1e-6, line_search_fn="strong_wolfe"
    )

    def one_pass() -> Tensor:
        optimizer.zero_grad()
        start, (loss, scores) = time.perf_counter(), step(layer, (features, labels))
        (total := loss + decay / 2 * layer.weight.square().sum()).backward()
        training = loss.item(), scores["accuracy"].item(), 1, time.perf_counter() - start
        checked = measure(layer, [validation], step, **EXACTLY).values() if validation else ()
        history.append(Epoch(len(history) + 1, *training, *checked))
        return total

    optimizer.step(one_pass)
    return layer, history


def calibrate(logits: Tensor, labels: Tensor) -> tuple[Tensor, float]:
    """The losses at the best temperature, with all classes equal, and that temperature."""
    weights = class_weights(labels, logits.shape[1])
    temperature = fit_temperature(logits, labels, weights)
    return cautious_losses(logits / temperature, labels, weights), temperature


def first_as_good(losses: Mapping[str, Tensor]) -> str:
    """The first whose mean is within one standard error of the lowest, as luck would explain."""
    best = min(losses.values(), key=lambda each: each.mean().item())
    gaps = {name: each - best for name, each in losses.items()}
    return next(
        name for name, gap in gaps.items() if gap.mean() <= gap.std(correction=0) / len(gap) ** 0.5
    )


@torch.enable_grad()
def choose_head(
    features: Tensor,
    labels: Tensor,
    trials: Sequence[tuple[Tensor, Tensor]],
    learning: Tensor,
    choices: Mapping[str, Tensor],
) -> Head:
    """Choose some of the features, then a decay, and train with them on the `learning` rows.

    A trial is two masks of rows: to train on, and to judge by. `choices` are masks of features,
    with the simplest first.
    """
    classes = int(labels.max()) + 1
    # A class that a trial lacks cannot be judged by it. With nothing left, the training rows judge.
    trials = [(train, held & torch.isin(labels, labels[train])) for train, held in trials]
    trials = [trial for trial in trials if trial[1].any()] or [(learning, learning)]
    truth = torch.cat([labels[held] for _, held in trials])

    @cache
    def attempt(name: str, decay: float) -> tuple[Tensor, float, list[Epoch]]:
        logits, columns = [], features[:, choices[name]]
        for train, held in trials:
            judges = columns[held], labels[held]
            layer, history = train_linear(columns[train], labels[train], classes, decay, judges)
            logits.append(layer(judges[0]).detach())
        return *calibrate(torch.cat(logits), truth), history

    name = first_as_good({name: attempt(name, DECAYS[1])[0] for name in choices})
    decay = min(DECAYS, key=lambda decay: attempt(name, decay)[0].mean().item())
    _, temperature, history = attempt(name, decay)
    layer, _ = train_linear(features[learning] * choices[name], labels[learning], classes, decay)
    apply_temperature(layer, temperature)
    return Head(layer, name, decay, temperature, history)
