"""Chapter 12's augmentations, regularisers and schedules, against answers worked out by hand."""

import math
from dataclasses import replace

import pytest
import torch
from torch import nn
from torchvision.transforms import v2

from vislib.augment import cutout, one_by_one, random_light
from vislib.batches import Batches
from vislib.datasets import ImageSet, Splits, load_cifar10
from vislib.experiments import train_recipe
from vislib.preprocessing import Preprocessing
from vislib.recipes import RECIPES
from vislib.schedules import make_schedule


@pytest.mark.parametrize("side", [1, 4, 5])
def test_cutout_paints_one_square_about_any_pixel(side):
    torch.manual_seed(0)
    painted = cutout(torch.zeros(1000, 3, 6, 7, dtype=torch.uint8), side)
    expected = torch.zeros(6, 7, 3, 6, 7, dtype=torch.uint8)
    for row in range(6):
        for column in range(7):
            top, left = row - side // 2, column - side // 2
            expected[row, column, :, max(0, top) : top + side, max(0, left) : left + side] = 128
    assert torch.equal(painted.unique(dim=0), expected.flatten(0, 1).unique(dim=0))


def test_light_varies_within_its_limits_and_never_wraps_round():
    torch.manual_seed(0)
    ramp = torch.tensor([0, 78, 128, 178, 255], dtype=torch.uint8).expand(2000, 3, 1, 5)
    lit = random_light(ramp, 0.25)
    assert lit.dtype == torch.uint8 and (lit.int().diff() > 0).all()
    assert (lit[..., 2].min(), lit[..., 2].max()) == (128 - 16, 128 + 16)
    spread = lit[..., 3] - lit[..., 1]
    assert (spread.min(), spread.max()) == (75, 125)
    assert torch.equal(random_light(ramp, 0), ramp)


@pytest.mark.parametrize(
    "transform", [v2.ColorJitter(0.4, 0.4, 0.4, 0.1), v2.AutoAugment(v2.AutoAugmentPolicy.CIFAR10)]
)
def test_torchvisions_transforms_choose_anew_for_each_picture(transform):
    torch.manual_seed(0)
    copies = torch.randint(256, (3, 8, 8), dtype=torch.uint8).expand(30, -1, -1, -1)
    assert len(transform(copies).unique(dim=0)) == 1
    assert len(one_by_one(transform)(copies).unique(dim=0)) > 15


def test_mixup_blends_pictures_and_labels_alike():
    torch.manual_seed(0)
    labels = torch.arange(20) % 2
    data = ImageSet((255 * labels).byte().view(-1, 1, 1, 1), labels, ["black", "white"])
    batches = Batches(data, Preprocessing(1, (0.0,), (1.0,)), 5, mix=v2.MixUp(num_classes=2))
    inputs, shares = map(torch.cat, zip(*batches, strict=True))
    torch.testing.assert_close(inputs.flatten(), shares[:, 1])
    assert len(shares.unique(dim=0)) > 2


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("constant", {0: 1, 99: 1}),
        ("step", {39: 1, 40: 0.1, 79: 0.1, 80: 0.01}),
        ("exponential", {0: 1, 50: 0.1, 100: 0.01}),
        ("linear", {0: 1, 25: 0.75, 100: 0}),
        ("cosine", {0: 1, 25: (1 + math.cos(math.pi / 4)) / 2, 100: 0}),
        ("one-cycle", {0: 1 / 25, 29: 1, 64: 0.5, 99: 0}),
        ("plateau", {3: 1, 4: 0.3, 7: 0.09}),  # in epochs, with a loss that never improves
    ],
)
def test_each_schedule_has_its_shape(name, expected):
    optimizer = torch.optim.SGD([nn.Parameter(torch.zeros(1))], lr=1)
    schedule, rates = make_schedule(name, optimizer, 100), []
    rates.append(optimizer.param_groups[0]["lr"])
    for _ in range(100):
        optimizer.step()
        schedule.step(*[1.0] * (name == "plateau"))
        rates.append(optimizer.param_groups[0]["lr"])
    assert {step: rates[step] for step in expected} == pytest.approx(expected, abs=1e-5)


def test_a_recipe_passes_on_its_smoothing_clipping_and_mixing(practice):
    splits = Splits(*(split.subset(slice(64)) for split in load_cifar10()))

    def train(rate, **changes):
        recipe = replace(
            RECIPES["three-conv"], epochs=1, schedule="constant",
            optimizer=lambda model: torch.optim.SGD(model.parameters(), rate), **changes,
        )  # fmt: skip
        model = train_recipe(recipe, splits, precision=torch.float32).model
        return torch.cat([weight.detach().flatten().cpu() for weight in model.parameters()])

    start = train(0)
    step = train(1) - start
    assert (train(1, clip_norm=0.01) - start).norm() == pytest.approx(0.01, rel=0.01)
    # Smoothing moves the labels towards even shares, and the gradient is linear in the labels.
    even = train(1, mix=lambda x, y: (x, torch.full((len(y), 10), 0.1, device=y.device))) - start
    smoothed = train(1, label_smoothing=0.25) - start
    assert (smoothed - step.lerp(even, 0.25)).norm() < 0.01 * (smoothed - step).norm()
