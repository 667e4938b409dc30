"""Small layers that look at a block's output, and turn parts of it up or down."""

from collections.abc import Callable

import torch
from torch import Tensor, nn


def hidden_units(channels: int) -> int:
    return max(4, channels // 16)  # a sixteenth is both papers' choice


def squeeze_and_excite(channels: int) -> nn.Module:
    """SE (Hu, Shen and Sun, 2018): one gate for each channel, set from the channels' means."""
    from torchvision.ops import SqueezeExcitation  # slow to import

    return SqueezeExcitation(channels, hidden_units(channels))


class CBAM(nn.Module):
    """Woo, Park, Lee and Kweon (2018): a gate for each channel, then one for each position."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        hidden = hidden_units(channels)
        self.what = nn.Sequential(
            nn.Linear(channels, hidden, bias=False),
            nn.ReLU(),
            nn.Linear(hidden, channels, bias=False),
        )
        self.where = nn.Sequential(nn.Conv2d(2, 1, 7, padding=3, bias=False), nn.BatchNorm2d(1))

    def forward(self, features: Tensor) -> Tensor:
        scores = self.what(features.mean((2, 3))) + self.what(features.amax((2, 3)))
        features = features * scores.sigmoid()[:, :, None, None]
        summary = torch.stack([features.mean(1), features.amax(1)], dim=1)
        return features * self.where(summary).sigmoid()


ATTENTION: dict[str, Callable[[int], nn.Module]] = {"se": squeeze_and_excite, "cbam": CBAM}
