"""Named ways to train a model: what `vislib train` offers. `experiments` carries them out."""

from functools import partial
from typing import Any

from torch import nn
from torch.optim import AdamW, Optimizer

from vislib.augment import random_light, random_shift, random_warp
from vislib.datasets import Splits, load_cifar10, load_mnist
from vislib.experiments.recipe import Recipe
from vislib.models.fast import FastNet
from vislib.muon import Muon, muon


def adamw(model: nn.Module, rate: float, decay: float = 0.05) -> Optimizer:
    return AdamW(model.parameters(), lr=rate, weight_decay=decay, fused=True)


def fast_optimizer(model: FastNet, rate: float, batch_size: int, head_rate: float = 0.67) -> Muon:
    """The published rates are for a loss summed over the batch. Ours is a mean, so they scale."""
    learning = [weight for weight in model.body.parameters() if weight.requires_grad]
    groups: list[dict[str, Any]] = [{"params": [w for w in learning if w.ndim == 4]}]
    biases = [weight for weight in learning if weight.ndim == 1]
    for weights, summed_rate in [(biases, 0.053), ([model.head.weight], head_rate)]:
        rates = {"lr": summed_rate * batch_size, "weight_decay": 2e-6 / summed_rate}
        groups.append({"params": weights, "momentum": 0.85, **rates})
    return Muon(groups, lr=rate)


def load_birds_and_planes() -> Splits:
    return load_cifar10().only(["airplane", "bird"])


def load_weather(size: int) -> Splits:
    from vislib.folders import weather  # it loads OpenCV, which most recipes do not need

    return weather.load_weather(size)


def load_digit_examples() -> Splits:
    from vislib.digits.examples import load_examples  # as above

    return load_examples()


small_cnn_optimizer = partial(muon, rate=0.05)
FAST_BATCH_SIZE = 250  # the optimiser's rates depend on it
fast_recipe = partial(
    Recipe,
    architecture="fast_net",
    optimizer=partial(fast_optimizer, rate=0.1, batch_size=FAST_BATCH_SIZE),
    batch_size=FAST_BATCH_SIZE,
    initialise=FastNet.whiten,
    schedule="linear",
)
mnist_recipe = partial(Recipe, load=load_mnist, flip=False)
weather_recipe = partial(Recipe, batch_size=32, augment=partial(random_shift, pixels=12))
TEN_LAYERS = {"width": 32, "blocks": [1, 1, 2]}
small_resnet_recipe = partial(
    Recipe,
    architecture="resnet",
    optimizer=partial(adamw, rate=0.006, decay=0.2),
    epochs=7,
    augment=partial(random_shift, pixels=1),
    sizes=(16, 24, 24),
)
large_resnet_recipe = partial(
    Recipe,
    architecture="resnet",
    optimizer=partial(muon, rate=0.08),
    batch_size=250,
    label_smoothing=0.1,
)
cifar10_recipe = partial(
    fast_recipe,
    # Their settings were chosen on the validation split, so now they learn from that too.
    load=partial(load_cifar10, validation_fraction=0),
    label_smoothing=0.2,
    mirror=True,
)

_RECIPES = [
    Recipe(
        "bird-plane-mlp",
        "One hidden layer, on CIFAR-10's birds and planes (chapter 7)",
        "mlp",
        partial(adamw, rate=0.0005, decay=1.0),
        epochs=30,
        load=load_birds_and_planes,
    ),
    mnist_recipe(
        "mnist-linear",
        "A linear model, on MNIST (chapter 8)",
        "mnist_linear",
        partial(adamw, rate=0.003),
        epochs=4,
    ),
    mnist_recipe(
        "mnist-cnn",
        "Two convolutions, on MNIST (chapter 8)",
        "mnist_cnn",
        partial(adamw, rate=0.005),
        epochs=4,
    ),
    fast_recipe(
        "mnist-99.5",
        "99.5% on MNIST in under a minute on two cores",
        arguments={"widths": [16, 48, 64], "channels": 1},
        epochs=6,
        load=partial(load_mnist, validation_fraction=0),
        flip=False,
        augment=partial(random_warp, amount=0.15),
        label_smoothing=0.2,
    ),
    fast_recipe(
        "digit-reader",
        "The network behind `vislib digits` (chapter 9)",
        arguments={"widths": [32, 64, 96], "channels": 1},
        epochs=6,
        load=load_digit_examples,
        flip=False,
        augment=random_warp,
        label_smoothing=0.01,  # more would blunt the confidences that the reader relies on
    ),
    Recipe(
        "three-conv",
        "Three convolutions and a large head, on CIFAR-10 (chapter 10)",
        "three_conv",
        partial(adamw, rate=0.003),
        epochs=6,
    ),
    Recipe(
        "seven-conv",
        "Seven convolutions with batch norm, on CIFAR-10 (chapter 10)",
        "seven_conv",
        partial(adamw, rate=0.004),
        epochs=4,
    ),
    small_resnet_recipe(
        "resnet-10", "A ten-layer ResNet, on CIFAR-10 (chapter 11)", arguments=TEN_LAYERS
    ),
    small_resnet_recipe(
        "resnet-10-se",
        "The same with SE gates (chapter 11)",
        arguments=TEN_LAYERS | {"attention": "se"},
    ),
    small_resnet_recipe(
        "resnet-10-cbam",
        "The same with CBAM gates (chapter 11)",
        arguments=TEN_LAYERS | {"attention": "cbam"},
    ),
    small_resnet_recipe(
        "inception", "Four Inception blocks, on CIFAR-10 (chapter 11)", architecture="inception"
    ),
    large_resnet_recipe(
        "bottleneck-resnet",
        "Six bottleneck blocks, on CIFAR-10 (chapter 11)",
        architecture="pooled_resnet",
        epochs=4,
        sizes=(16, 24, 24),
        shares=(1, 1, 0.6, 0.5),
    ),
    large_resnet_recipe(
        "resnet-18",
        "ResNet-18 with no augmentation, on CIFAR-10 (chapter 11)",
        epochs=4,
        flip=False,
        sizes=(16, 16, 24),
        shares=(1, 1, 0.6, 0.4),
    ),
    large_resnet_recipe(
        "resnet-18-augmented",
        "ResNet-18 with crops and flips, on CIFAR-10 (chapter 11)",
        epochs=7,
        augment=partial(random_shift, pixels=2),
        sizes=(16, 16, 16, 24, 24),
        shares=(1, 1, 0.8, 0.6, 0.5, 0.4, 0.35),
    ),
    cifar10_recipe(
        "cifar10-90",
        "90% on CIFAR-10 in about half a minute on two cores",
        arguments={"widths": [32, 128, 128]},
        optimizer=partial(fast_optimizer, rate=0.12, batch_size=FAST_BATCH_SIZE, head_rate=0.2),
        epochs=6,
        sizes=(17, 25, 25),
        shares=(1, 0.6, 0.45, 0.4, 0.35),
    ),
    cifar10_recipe(
        "cifar10-94",
        "94% on CIFAR-10 in under seven minutes on two cores",
        arguments={"widths": [64, 192, 384], "residuals": [0, 1, 2]},
        optimizer=partial(fast_optimizer, rate=0.24, batch_size=500, head_rate=0.3),
        batch_size=500,
        epochs=16,
        augment=lambda images: random_light(random_shift(images)),
        sizes=(17, 25, 25, 25, 25, 25, 25, 25),
        shares=(1, 1, 0.8, 0.7, 0.65, 0.6),
        shifts=True,
    ),
    weather_recipe(
        "weather-cnn",
        "The tutorials' weight-norm CNN, better trained, on the weather photos (chapter 14)",
        "weight_norm_cnn",
        partial(adamw, rate=0.003),
        epochs=20,
        load=partial(load_weather, size=224),
    ),
    weather_recipe(
        "weather-small",
        "A small CNN, on the weather photos (chapter 14)",
        "small_cnn",
        small_cnn_optimizer,
        epochs=40,
        load=partial(load_weather, size=96),
        augment=partial(random_shift, pixels=8),
        mirror=True,
    ),
    weather_recipe(
        "weather-resnet18",
        "ResNet-18 fine-tuned from ImageNet, on the weather photos (chapter 15)",
        "timm",
        partial(adamw, rate=0.0004),
        epochs=6,
        arguments={"name": "resnet18.tv_in1k", "size": 128},
        pretrained=True,
        load=partial(load_weather, size=128),
        mirror=True,
    ),
]
RECIPES = {recipe.name: recipe for recipe in _RECIPES}
