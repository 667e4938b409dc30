"""Divide a small data set fairly, and say how far a score on so few pictures can be trusted."""

from collections.abc import Sequence
from statistics import NormalDist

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
    in_order = list(members.values())
    order = torch.randperm(len(in_order), generator=torch.Generator().manual_seed(seed))
    wanted, class_sizes = torch.tensor(shares) / sum(shares), labels.bincount()

    def bulk(hand: list[int]) -> int:
        """The size of a group that would swamp the smallest part, such as a burst; otherwise 0."""
        return len(hand) if len(hand) > wanted.min() * class_sizes[labels[hand[0]]] else 0

    hands = sorted((in_order[index] for index in order), key=bulk, reverse=True)
    hands_left = labels[[hand[0] for hand in hands]].bincount()
    parts, dealt = torch.empty_like(labels), torch.zeros(len(class_sizes), len(shares))
    for hand in hands:
        label = labels[hand[0]]
        can_spare = hands_left[label] > (dealt[label] == 0).sum()  # no part may end up empty
        part = ((dealt[label] + can_spare * bulk(hand)) / torch.tensor(shares)).argmin()
        parts[hand] = part
        dealt[label, part] += len(hand)
        hands_left[label] -= 1
    return parts


def accuracy_interval(accuracy: float, pictures: float) -> tuple[float, float]:
    """The range that holds the true accuracy 95 times in 100 (Wilson's interval)."""
    # SciPy's takes a whole count of right answers, which a score over groups of copies lacks.
    doubt = NormalDist().inv_cdf(0.975) ** 2 / pictures
    middle = (accuracy + doubt / 2) / (1 + doubt)
    reach = (doubt * accuracy * (1 - accuracy) + doubt**2 / 4) ** 0.5 / (1 + doubt)
    return max(0, min(accuracy, middle - reach)), min(1, max(accuracy, middle + reach))
