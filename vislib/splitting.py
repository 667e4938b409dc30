"""Divide a small data set fairly, and say how far a score on so few pictures can be trusted."""

from collections.abc import Sequence

import torch
from torch import Tensor


def deal(labels: Tensor, groups: Tensor, shares: Sequence[float], seed: int = 0) -> Tensor:
    """Give each picture the number of a part. Each part gets its share of each class.

    Pictures with the same group number always land together. Each class is dealt like cards, a
    group at a time, to the part that is furthest short of its share.
    """
    members: dict[int, list[int]] = {}
    for picture, group in enumerate(groups.tolist()):
        members.setdefault(group, []).append(picture)
    hands = list(members.values())
    parts = torch.empty_like(labels)
    dealt = torch.zeros(int(labels.max()) + 1, len(shares))
    for index in torch.randperm(len(hands), generator=torch.Generator().manual_seed(seed)):
        hand = hands[index]
        label = labels[hand[0]]
        part = (dealt[label] / torch.tensor(shares)).argmin()
        parts[hand] = part
        dealt[label, part] += len(hand)
    return parts


def class_weights(labels: Tensor, classes: int) -> Tensor:
    """Weights for a loss, by which a class of 20 pictures counts as much as one of 2,000."""
    return len(labels) / classes / labels.bincount(minlength=classes).clamp(min=1)


def accuracy_interval(accuracy: float, pictures: int) -> tuple[float, float]:
    """The range that holds the true accuracy 95 times in 100 (Wilson's interval)."""
    from scipy.stats import binomtest  # slow to import

    low, high = binomtest(round(accuracy * pictures), pictures).proportion_ci(method="wilson")
    return float(low), float(high)
