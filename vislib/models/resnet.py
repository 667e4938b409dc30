"""Residual networks (He, Zhang, Ren and Sun, 2015) in the form that suits small pictures."""

from collections.abc import Sequence

from torch import Tensor, nn

from vislib.models.attention import ATTENTION
from vislib.models.classic import conv_norm_relu, wide_head


def conv_norm(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    return conv_norm_relu(inputs, outputs, stride, kernel)[:2]


class BasicBlock(nn.Module):
    """Two convolutions that learn a correction to their input."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.branch = self.make_branch(inputs, outputs, stride)
        self.shortcut: nn.Module = nn.Identity()
        if stride != 1 or inputs != outputs:  # the two sides of the sum must have one shape
            self.shortcut = conv_norm(inputs, outputs, stride, kernel=1)

    def make_branch(self, inputs: int, outputs: int, stride: int) -> nn.Sequential:
        return nn.Sequential(conv_norm_relu(inputs, outputs, stride), *conv_norm(outputs, outputs))

    def forward(self, features: Tensor) -> Tensor:
        return (self.branch(features) + self.shortcut(features)).relu_()


class BottleneckBlock(BasicBlock):
    """Squeeze to a quarter of the channels, convolve those, and widen again."""

    def make_branch(self, inputs: int, outputs: int, stride: int) -> nn.Sequential:
        narrow = outputs // 4
        return nn.Sequential(
            conv_norm_relu(inputs, narrow, kernel=1),
            conv_norm_relu(narrow, narrow, stride),
            *conv_norm(narrow, outputs, kernel=1),
        )


def resnet(
    classes: int = 10,
    blocks: Sequence[int] = (2, 2, 2, 2),
    width: int = 64,
    bottleneck: bool = False,
    attention: str | None = None,
    shortcuts: bool = True,
) -> nn.Sequential:
    """ResNet-18 by default. Each later stage halves the picture and doubles the channels."""
    layers: list[nn.Module] = [conv_norm_relu(3, width)]
    kind, channels = (BottleneckBlock if bottleneck else BasicBlock), width
    for stage, count in enumerate(blocks):
        outputs = width * 2**stage * (4 if bottleneck else 1)
        for number in range(count):
            block = kind(channels, outputs, stride=2 if stage > 0 and number == 0 else 1)
            if attention:
                block.branch.append(ATTENTION[attention](outputs))
            layers.append(block if shortcuts else nn.Sequential(block.branch, nn.ReLU()))
            channels = outputs
    return nn.Sequential(
        *layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, classes)
    )


def resnet50(classes: int = 10) -> nn.Sequential:
    """Sixteen bottleneck blocks."""
    return resnet(classes, blocks=(3, 4, 6, 3), bottleneck=True)


def resnet101(classes: int = 10) -> nn.Sequential:
    """Thirty-three bottleneck blocks."""
    return resnet(classes, blocks=(3, 4, 23, 3), bottleneck=True)


def pooled_resnet(classes: int = 10) -> nn.Sequential:
    """The tutorials' bottleneck ResNet, which halves its maps with max pools, not strides."""
    layers: list[nn.Module] = [conv_norm_relu(3, 64), conv_norm_relu(64, 64)]
    for inputs, outputs in [(64, 128), (128, 256), (256, 512)]:
        pool = nn.MaxPool2d(3, stride=2, padding=1)  # in front of branch and shortcut alike
        layers += [pool, BottleneckBlock(inputs, outputs), BottleneckBlock(outputs, outputs)]
    return nn.Sequential(*layers, *wide_head(512, classes))
