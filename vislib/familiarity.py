"""Notice a photo of none of the classes, by how far it is from the nearest training photos.

Confidence cannot tell us: probabilities add up to 1, however badly every class fits.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from vislib.evaluation import infer

MOST_REMEMBERED = 3000
FALSE_ALARMS = 0.05  # the share of proper photos that we are willing to call unfamiliar


@dataclass(frozen=True, eq=False)
class Memory:
    embeddings: Tensor  # of training photos, each of length 1
    limit: float  # a photo with no cosine as large as this is unfamiliar

    def likeness(self, embeddings: Tensor) -> Tensor:
        return (functional.normalize(embeddings) @ self.embeddings.float().T).amax(dim=1)


def remember(embeddings: Tensor, labels: Tensor, groups: Tensor) -> Memory:
    """Set the limit by treating each photo as new: how like is it to any but its own copies?"""
    order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0))
    turns = torch.empty_like(order)  # classes take turns, so that a small one is kept whole
    for label in labels.unique():
        members = order[labels[order] == label]
        turns[members] = torch.arange(len(members))
    kept, tried = turns.argsort(stable=True)[:MOST_REMEMBERED], order[:MOST_REMEMBERED]
    rows = functional.normalize(embeddings)
    cosines = (rows[tried] @ rows[kept].T).masked_fill(groups[tried, None] == groups[kept], -1)
    nearest = cosines.amax(dim=1).sort().values
    rank = max(1, int(FALSE_ALARMS * (len(nearest) + 1)))
    return Memory(rows[kept].half(), nearest[rank - 1].item())


def embed(model: nn.Module, inputs: Iterable[Tensor], **hardware: Any) -> tuple[Tensor, Tensor]:
    """The logits, and what enters the model's `summary` layer, or else its last linear one."""
    last = [layer for layer in model.modules() if isinstance(layer, nn.Linear)][-1]
    seen: list[Tensor] = []
    with getattr(model, "summary", last).register_forward_pre_hook(
        lambda _, given: seen.append(given[0].float().cpu())
    ):
        return infer(model, inputs, **hardware), torch.cat(seen)
