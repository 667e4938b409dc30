"""Train the linear layer that sits on a frozen backbone's features."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import torch
from torch import Tensor, nn

from vislib.calibration import apply_temperature, cautious_loss, fit_temperature
from vislib.schedules import make_schedule
from vislib.splitting import class_weights, weighted_loss
from vislib.training import Epoch, fit

EPOCHS, STEPS_AN_EPOCH = 20, 10
DECAYS = (0.3, 0.03, 0.003)


@dataclass(frozen=True, eq=False)
class Head:
    layer: nn.Linear
    first_feature: int  # those before it are ignored
    decay: float
    temperature: float
    history: list[Epoch]


def train_linear(
    features: Tensor,
    labels: Tensor,
    classes: int,
    decay: float,
    seed: int = 0,
    validation: Sequence[Tensor] | None = None,
) -> tuple[nn.Linear, list[Epoch]]:
    """Fit a linear layer to standardised features. Every class counts equally, however small."""
    layer = nn.Linear(features.shape[1], classes)
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)  # so that a feature that is always 0 keeps a weight of 0
    order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(seed))
    order = order[labels[order].argsort(stable=True)]  # then every tenth has its share of a class
    steps = min(STEPS_AN_EPOCH, math.ceil(len(labels) / (2 * classes)))
    batches = [(features[order[i::steps]], labels[order[i::steps]]) for i in range(steps)]

    optimizer = torch.optim.Adam([layer.weight], lr=0.003, weight_decay=decay)
    # Hundreds of weights move the logits together. The bias is alone, and needs larger steps.
    optimizer.add_param_group({"params": [layer.bias], "lr": 0.1, "weight_decay": 0})
    history = fit(
        layer, batches, optimizer, EPOCHS,
        validation=[validation] if validation else None,
        loss_function=partial(weighted_loss, weights=class_weights(labels, classes)),
        schedule=make_schedule("one-cycle", optimizer, EPOCHS * steps),
        seed=seed, device="cpu", precision=torch.float32, progress=False,
    )  # fmt: skip
    return layer, list(history)


@torch.enable_grad()
def choose_head(
    features: Tensor,
    labels: Tensor,
    train: Tensor,
    validation: Tensor,
    *,
    optional_features: int = 0,
    refit: bool = True,
    seed: int = 0,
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
        training, held_out = kept(train, first), kept(validation, first)
        for decay in DECAYS:
            layer, history = train_linear(
                training, labels[train], classes, decay, seed, (held_out, truth)
            )
            logits = layer(held_out).detach()
            temperature = fit_temperature(logits, truth, weights)
            loss = cautious_loss(logits / temperature, truth, weights)
            scored.append((loss, Head(layer, first, decay, temperature, history)))
    _, best = min(scored, key=lambda pair: pair[0])

    if refit:
        both = train | validation
        layer, _ = train_linear(
            kept(both, best.first_feature), labels[both], classes, best.decay, seed
        )
        best.layer.load_state_dict(layer.state_dict())
    apply_temperature(best.layer, best.temperature)
    return best
