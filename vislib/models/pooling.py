"""Ways to sum up a feature map that keep what an average loses: small things, and their places."""

import torch
from torch import Tensor
from torch.nn import functional


def compare_halves(maps: Tensor) -> Tensor:
    """Left minus right, and top minus bottom. Maxima, since an average loses a thin line."""
    differences = []
    for line in (maps.amax(dim=2), maps.amax(dim=3)):
        half = (line.shape[2] + 1) // 2
        differences.append(line[..., :half].amax(dim=2) - line[..., -half:].amax(dim=2))
    return torch.cat(differences, dim=1)


def standing_out(stages: list[Tensor]) -> Tensor:
    """A weight for each place, adding up to 1, that is high where few other places look alike."""
    oddness = []
    for maps in stages:
        places = functional.normalize(maps.detach().flatten(2), dim=1)
        likeness = (places.transpose(1, 2) @ places).float()
        most_alike = likeness.topk(max(1, places.shape[2] * 3 // 16), sorted=False).values
        oddness.append(_standardised(-most_alike.mean(dim=2)))
    weights = (_standardised(torch.stack(oddness).sum(dim=0)) - 1).relu().square() + 1e-6
    return (weights / weights.sum(dim=1, keepdim=True)).view_as(stages[0][:, :1])


def compare_sides(maps: Tensor, weights: Tensor) -> Tensor:
    """Right minus left, and bottom minus top, of the thing that is weighted, wherever it lies."""
    height, width = maps.shape[2:]
    differences = []
    for position in (torch.arange(width).to(maps), torch.arange(height).to(maps)[:, None]):
        offset = position - (weights * position).sum(dim=(2, 3), keepdim=True)
        extent = ((weights * offset.square()).sum(dim=(2, 3), keepdim=True) + 0.25).sqrt()
        differences.append((maps * (weights * offset / extent)).sum(dim=(2, 3)))
    return torch.cat(differences, dim=1)


def _standardised(rows: Tensor) -> Tensor:
    return functional.layer_norm(rows, rows.shape[1:], eps=1e-6)
