"""Train and calibrate a model's last, linear layer, such as the one on frozen features."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import LBFGS

from vislib.calibration import cautious_loss, fit_temperature
from vislib.steps import measure, supervised
from vislib.training import Epoch

EXACTLY: dict[str, Any] = {"device": "cpu", "precision": torch.float32}
DECAYS = (0.3, 0.03, 0.003)


@dataclass(frozen=True, eq=False)
class Head:
    layer: nn.Linear
    first_feature: int  # those before it are ignored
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


@torch.enable_grad()
def choose_head(
    features: Tensor,
    labels: Tensor,
    train: Tensor,
    validation: Tensor,
    *,
    optional_features: int = 0,
    refit: bool = True,
) -> Head:
    """Try each decay, with and without the first `optional_features`, and keep the best.

    `train` and `validation` are masks. The winner has the least validation loss once calibrated.
    With `refit`, it is then trained again with the validation photos too.
    """
    classes, truth = int(labels.max()) + 1, labels[validation]
    weights = class_weights(truth, classes)

    def kept(which: Tensor, first: int) -> Tensor:
        return features[which] * (torch.arange(features.shape[1]) >= first)

    scored = []
    for first in sorted({optional_features, 0}):
        training, held_out = kept(train, first), (kept(validation, first), truth)
        for decay in DECAYS:
            layer, history = train_linear(training, labels[train], classes, decay, held_out)
            logits = layer(held_out[0]).detach()
            temperature = fit_temperature(logits, truth, weights)
            loss = cautious_loss(logits / temperature, truth, weights)
            scored.append((loss, Head(layer, first, decay, temperature, history)))
    _, best = min(scored, key=lambda pair: pair[0])

    if refit:
        both = train | validation
        layer, _ = train_linear(kept(both, best.first_feature), labels[both], classes, best.decay)
        best.layer.load_state_dict(layer.state_dict())
    apply_temperature(best.layer, best.temperature)
    return best
