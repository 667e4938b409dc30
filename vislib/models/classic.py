"""The small networks that the popular tutorials train, for MNIST and for CIFAR-10."""

from torch import nn


def mnist_linear(classes: int = 10) -> nn.Sequential:
    """One template for each class, for grey pictures of 28 pixels (chapter 8)."""
    return nn.Sequential(nn.Flatten(), nn.Linear(28 * 28, classes))


def mnist_cnn(classes: int = 10) -> nn.Sequential:
    """Two convolutions and a small head, for grey pictures of 28 pixels (chapter 8)."""
    return nn.Sequential(
        nn.Conv2d(1, 32, 3, padding=1),
        nn.MaxPool2d(2),
        nn.ReLU(),
        nn.Conv2d(32, 64, 3, padding=1),
        nn.MaxPool2d(2),
        nn.ReLU(),
        nn.Flatten(),
        nn.Linear(64 * 7 * 7, 128),
        nn.ReLU(),
        nn.Dropout(0.5),
        nn.Linear(128, classes),
    )


def mlp(classes: int = 2, hidden: int = 512) -> nn.Sequential:
    """One hidden layer, for colour pictures of 32 pixels (chapter 7)."""
    return nn.Sequential(
        nn.Flatten(), nn.Linear(3 * 32 * 32, hidden), nn.Tanh(), nn.Linear(hidden, classes)
    )


def three_conv(classes: int = 10) -> nn.Sequential:
    """Three convolutions and a large head, for colour pictures of 32 pixels."""
    layers: list[nn.Module] = []
    for inputs, outputs in [(3, 32), (32, 64), (64, 128)]:
        # Pooling before ReLU gives the same numbers as after it, with a quarter of the ReLUs.
        layers += [nn.Conv2d(inputs, outputs, 3, padding=1), nn.MaxPool2d(2), nn.ReLU()]
    return nn.Sequential(
        *layers,
        nn.Flatten(),
        nn.Linear(128 * 4 * 4, 512),
        nn.ReLU(),
        nn.Dropout(0.5),
        nn.Linear(512, classes),
    )


def conv_norm_relu(inputs: int, outputs: int, stride: int = 1, kernel: int = 3) -> nn.Sequential:
    """The usual layer of a CNN. With a stride of 1, it keeps the size of the maps."""
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, padding=kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),  # this adds the bias
        nn.ReLU(inplace=True),
    )


def wide_head(channels: int, classes: int) -> list[nn.Module]:
    hidden = [nn.Linear(channels, 1024), nn.ReLU(), nn.Dropout(0.2)]
    return [nn.AdaptiveAvgPool2d(1), nn.Flatten(), *hidden, nn.Linear(1024, classes)]


def seven_conv(classes: int = 10) -> nn.Sequential:
    """Seven convolutions with batch norm and a global average, for any size (chapter 10)."""
    layers: list[nn.Module] = []
    for inputs, outputs in [(3, 32), (32, 64), (64, 128)]:
        layers += [conv_norm_relu(inputs, outputs), conv_norm_relu(outputs, outputs)]
        layers += [nn.MaxPool2d(3, stride=2, padding=1)]
    return nn.Sequential(*layers, conv_norm_relu(128, 256), *wide_head(256, classes))
