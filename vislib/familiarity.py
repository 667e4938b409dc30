"""Notice a photo of none of the classes, by letting the training photos vote on it.

Confidence cannot tell us: probabilities add up to 1, however badly every class fits. Votes fade
with distance, so a stranger gets few for any class, and so does a photo halfway between two.
The method is kernel ridge regression.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from vislib.evaluation import infer

MOST_REMEMBERED = 3000
FALSE_ALARMS = 0.05  # the share of proper photos that we are willing to call unfamiliar
FADING, DOUBT = 2, 0.3  # at the usual distance a vote is worth e**-FADING; DOUBT is the ridge


@dataclass(frozen=True, eq=False)
class Memory:
    embeddings: Tensor  # of training photos, each of length 1
    limit: float  # a photo with less likeness than this is unfamiliar
    votes: Tensor | None = None  # by photo and class. Runs of format 2 go by the nearest photo
    sharpness: float = 0

    def likeness(self, embeddings: Tensor) -> Tensor:
        rows = functional.normalize(embeddings[:, : self.embeddings.shape[1]])
        cosines = rows @ self.embeddings.float().T
        if self.votes is None:
            return cosines.amax(dim=1)
        return ((self.sharpness * (cosines - 1)).clamp(max=0).exp() @ self.votes).amax(dim=1)


def remember(embeddings: Tensor, labels: Tensor, groups: Tensor) -> Memory:
    """Set the limit by treating each photo as new: what would all but its own copies say of it?"""
    order = torch.randperm(len(labels), generator=torch.Generator().manual_seed(0))
    turns = torch.empty_like(order)  # classes take turns, so that a small one is kept whole
    for label in labels.unique():
        members = order[labels[order] == label]
        turns[members] = torch.arange(len(members))
    kept = turns.argsort(stable=True)[:MOST_REMEMBERED]
    rows, groups = functional.normalize(embeddings[kept]).half(), groups[kept]
    wanted = (labels[kept, None] == labels.unique()).double()

    distances = (1 - rows.double() @ rows.double().T).clamp_(min=0)
    sharpness = FADING / max(distances.mean().item(), 0.01)  # any less would magnify the rounding
    inverse = ((-sharpness * distances).exp_() + DOUBT * torch.eye(len(rows))).inverse()
    votes = inverse @ wanted
    for group in groups.unique():  # the inverse says what leaving a group out would change
        own = (groups == group).nonzero().flatten()
        wanted[own] -= torch.linalg.solve(inverse[own[:, None], own], votes[own])
    limit = np.quantile(wanted.amax(dim=1).numpy(), FALSE_ALARMS, method="weibull")
    return Memory(rows, float(limit), votes.float(), sharpness)


def embed(model: nn.Module, inputs: Iterable[Tensor], **hardware: Any) -> tuple[Tensor, Tensor]:
    """The logits, and what enters the last linear layer, through the model's `describe` if any."""
    last = [layer for layer in model.modules() if isinstance(layer, nn.Linear)][-1]
    describe, seen = getattr(model, "describe", nn.Identity()), []
    with last.register_forward_pre_hook(
        lambda _, given: seen.append(describe(given[0].float()).cpu())
    ):
        return infer(model, inputs, **hardware), torch.cat(seen)
