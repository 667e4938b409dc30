"""Muon (Keller Jordan and others, 2024), the optimiser of the fast recipes.

A layer's gradient is dominated by a few directions. Muon evens it out, so that every direction
takes a step of about the same size, and the layer learns in far fewer steps.
"""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor, nn

from vislib.devices import fast_precision


def orthogonalise(matrix: Tensor, precision: torch.dtype | None = None) -> Tensor:
    """Push a matrix's singular values towards 1, with three Newton-Schulz steps."""
    if len(matrix) > matrix.shape[1]:  # the products below are cheaper for a wide matrix
        return orthogonalise(matrix.T, precision).T
    matrix = (matrix / (matrix.norm() + 1e-7)).to(precision or fast_precision(matrix.device))
    # A step multiplies by a small, square matrix. With enough digits, we can find all three of
    # those first, and touch the wide one only at the start and the end.
    for steps in [3] if matrix.dtype.itemsize >= 4 else [1, 1, 1]:
        gram = matrix @ matrix.T
        together = step = _newton_schulz(gram)
        for _ in range(steps - 1):
            step = _newton_schulz(gram := step @ gram @ step)
            together = step @ together
        matrix = together @ matrix
    return matrix


def _newton_schulz(gram: Tensor) -> Tensor:
    step = torch.addmm(gram, gram, gram, beta=-4.7750, alpha=2.0315)
    step.diagonal().add_(3.4445)
    return step


class Muon(torch.optim.Optimizer):
    """Muon for convolution filters, and SGD with Nesterov momentum for everything else.

    Filters are held at a fixed length, so each convolution must be followed by batch norm.
    """

    precision: torch.dtype | None = None  # for orthogonalising: `fit`'s, or else the quickest

    def __init__(
        self, params: Iterable[Any], lr: float, momentum: float = 0.6, weight_decay: float = 0.0
    ) -> None:
        super().__init__(params, {"lr": lr, "momentum": momentum, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Callable[[], float] | None = None) -> Any:
        loss = torch.enable_grad()(closure)() if closure else None
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                gradient = weight.grad.add(weight, alpha=group["weight_decay"])
                state = self.state[weight]
                if not state:
                    state["velocity"] = torch.zeros_like(weight)
                state["velocity"].mul_(group["momentum"]).add_(gradient)
                update = gradient.add_(state["velocity"], alpha=group["momentum"])
                if weight.ndim == 4:
                    weight.mul_(len(weight) ** 0.5 / weight.norm())
                    update = orthogonalise(update.flatten(1), self.precision).reshape(weight.shape)
                weight.sub_(update, alpha=group["lr"])
        return loss


def muon(model: nn.Module, rate: float) -> Muon:
    """For any network in which batch norm follows every convolution."""
    filters = [weight for weight in model.parameters() if weight.ndim == 4]
    others = [weight for weight in model.parameters() if weight.ndim != 4]
    return Muon([{"params": filters}, {"params": others, "momentum": 0.85}], lr=rate)
