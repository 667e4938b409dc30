"""A small network of GoogLeNet's Inception blocks (Szegedy and others, 2015)."""

import torch
from torch import Tensor, nn

from vislib.models.classic import conv_norm_relu


class InceptionBlock(nn.Module):
    """Four branches side by side, in the proportions of the paper's first block."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        unit = outputs // 16
        self.branches = nn.ModuleList([conv_norm_relu(inputs, 4 * unit, kernel=1)])
        for narrow, wide, kernel in [(6 * unit, 8 * unit, 3), (unit, 2 * unit, 5)]:
            squeeze = conv_norm_relu(inputs, narrow, kernel=1)
            self.branches.append(squeeze.extend(conv_norm_relu(narrow, wide, kernel=kernel)))
        pool = nn.MaxPool2d(3, stride=1, padding=1)
        self.branches.append(nn.Sequential(pool, *conv_norm_relu(inputs, 2 * unit, kernel=1)))

    def forward(self, features: Tensor) -> Tensor:
        return torch.cat([branch(features) for branch in self.branches], dim=1)


def inception(classes: int = 10) -> nn.Sequential:
    """A stem, four Inception blocks and a global average."""
    layers: list[nn.Module] = [conv_norm_relu(3, 32)]
    for inputs, outputs in [(32, 128), (128, 256)]:
        layers += [nn.MaxPool2d(2), InceptionBlock(inputs, outputs)]
        layers += [InceptionBlock(outputs, outputs)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(256, classes))
