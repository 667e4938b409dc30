"""Random changes that keep a picture's label, made to a whole batch at once.

torchvision's transforms make one random choice for all the pictures in a batch, and calling them a
picture at a time is slow. These give each picture its own choice in a few tensor operations.
"""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional


def mirror(images: Tensor, chosen: Tensor) -> Tensor:
    """Flip the chosen pictures, or masks, from left to right."""
    chosen = chosen.to(images.device).view(-1, *[1] * (images.ndim - 1))
    return torch.where(chosen, images.flip(-1), images)


def random_shift(images: Tensor, pixels: int = 2) -> Tensor:
    """Move each picture by up to `pixels` each way, filling the gap with its reflection."""
    count, _, height, width = images.shape
    padded = functional.pad(images.float(), [pixels] * 4, mode="reflect")
    windows = padded.unfold(2, height, 1).unfold(3, width, 1)  # every possible crop, as a view
    top, left = torch.randint(2 * pixels + 1, (2, count))
    return windows[torch.arange(count), :, top, left].to(images.dtype)


def random_warp(images: Tensor, amount: float = 0.1) -> Tensor:
    """Turn, slant, stretch and move each picture a little, filling the gaps with black."""
    change = torch.eye(2, 3) + amount * (2 * torch.rand(len(images), 2, 3) - 1)
    places = functional.affine_grid(change.to(images.device), [*images.shape], align_corners=False)
    return functional.grid_sample(images.float(), places, align_corners=False).to(images.dtype)


def random_light(images: Tensor, amount: float = 0.15) -> Tensor:
    """Change each picture's contrast by up to `amount`, and its brightness by a quarter of that."""
    contrast, brightness = amount * (2 * torch.rand(2, len(images), 1, 1, 1) - 1).to(images.device)
    changed = (images.float() - 128) * (1 + contrast) + 128 + 64 * brightness
    return changed.clamp_(0, 255).round_().to(images.dtype)


def cutout(images: Tensor, side: int = 16) -> Tensor:
    """Paint a grey square on each picture. It may hang over the edge (DeVries and Taylor, 2017)."""

    def band(length: int) -> Tensor:
        offsets = torch.arange(length) - torch.randint(length, (len(images), 1)) + side // 2
        return ((offsets >= 0) & (offsets < side)).to(images.device)

    rows, columns = band(images.shape[2]), band(images.shape[3])
    return images.masked_fill(rows[:, None, :, None] & columns[:, None, None, :], 128)


def one_by_one(transform: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    """Let one of torchvision's transforms make a new choice for each picture of a batch."""
    return lambda images: torch.stack([transform(image) for image in images])
