"""Make a model's confidence mean what it says."""

import torch
from scipy.optimize import minimize_scalar
from torch import Tensor
from torch.nn import functional


def cautious_losses(logits: Tensor, labels: Tensor, weights: Tensor | None = None) -> Tensor:
    """Each picture's cross-entropy, doubting the labels a little, and more when there are few.

    Twenty right answers out of twenty are no reason to be certain, but plain cross-entropy would
    reward confidence without limit. The idea is John Platt's (1999).
    """
    doubt = 1 / (len(labels) + 2)
    losses = functional.cross_entropy(logits, labels, label_smoothing=doubt, reduction="none")
    shares = torch.ones_like(losses) if weights is None else weights[labels]
    return losses * shares / shares.mean()


def cautious_loss(logits: Tensor, labels: Tensor, weights: Tensor | None = None) -> float:
    return cautious_losses(logits, labels, weights).mean().item()


def fit_temperature(logits: Tensor, labels: Tensor, weights: Tensor | None = None) -> float:
    """The number to divide logits by, chosen on pictures that the model did not learn from.

    `weights` says how much a picture of each class counts.
    """
    best = minimize_scalar(
        lambda power: cautious_loss(logits / 10**power, labels, weights), bounds=(-1.5, 1.5)
    )
    return float(10**best.x)
