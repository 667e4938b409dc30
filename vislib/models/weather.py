"""Two networks for a few hundred photos: the tutorials' one, and a small one that does better."""

from collections.abc import Sequence

from torch import nn
from torch.nn.utils.parametrizations import weight_norm

from vislib.models.classic import conv_norm_relu


def weight_norm_cnn(classes: int = 4, size: int = 224) -> nn.Sequential:
    """The tutorials' four weight-normed convolutions, for pictures of exactly `size` pixels."""
    layers: list[nn.Module] = []
    for first, width in [(3, 12), (12, 24)]:
        for inputs in (first, width):
            convolution = weight_norm(nn.Conv2d(inputs, width, 5))
            layers.append(nn.Sequential(convolution, nn.BatchNorm2d(width), nn.ReLU(inplace=True)))
        layers.append(nn.MaxPool2d(2))
        size = (size - 8) // 2  # each unpadded convolution loses four pixels
    head = weight_norm(nn.Linear(24 * size * size, classes))
    return nn.Sequential(*layers, nn.Flatten(), nn.Dropout(0.7), head)


def small_cnn(classes: int = 4, widths: Sequence[int] = (16, 32, 64, 128)) -> nn.Sequential:
    """A convolution for each width, then a global average. It suits pictures of about 96 pixels."""
    layers: list[nn.Module] = [conv_norm_relu(3, widths[0], stride=2)]
    for inputs, outputs in zip(widths, widths[1:], strict=False):
        layers += [nn.MaxPool2d(2), conv_norm_relu(inputs, outputs)]
    head = nn.Linear(widths[-1], classes)
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), head)
