"""Data sets, preprocessing, augmentation and batches."""

import numpy as np
import pytest
import torch
from PIL import Image
from torch.nn import functional

from vislib import VislibError
from vislib.augment import random_shift, random_warp
from vislib.batches import Batches
from vislib.datasets import ImageSet, load_cifar10, load_mnist, open_cifar10
from vislib.practice import CIFAR10_CLASSES
from vislib.preprocessing import Preprocessing

UNCHANGED = Preprocessing(6, (0, 0, 0), (1 / 255,) * 3)


def numbered(count):
    """Random pictures, each with a class of its own."""
    images = torch.randint(256, (count, 3, 6, 6), dtype=torch.uint8)
    return ImageSet(images, torch.arange(count), [str(index) for index in range(count)])


def test_real_cifar10_has_the_published_values(real_data):
    train, validation, test = load_cifar10(validation_fraction=0)
    assert (len(train), len(validation), len(test)) == (50_000, 0, 10_000)
    assert train.classes == CIFAR10_CLASSES
    assert train.classes[train.labels[111]] == "ship"
    measured = Preprocessing.measure(train.images)
    assert measured.mean == pytest.approx((0.4914, 0.4822, 0.4465), abs=5e-5)
    assert measured.std == pytest.approx((0.2470, 0.2435, 0.2616), abs=5e-5)


def test_practice_data_says_what_it_is_and_writes_nothing(practice, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("VISLIB_DATA", str(tmp_path))
    picture, label = open_cifar10()[13]
    assert (picture.size, label) == ((32, 32), 3)
    assert "PRACTICE DATA" in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("seed", range(5))
def test_a_split_is_stratified_disjoint_and_repeatable(seed):
    torch.manual_seed(seed)
    labels = torch.randint(4, (200,))
    data = ImageSet(torch.arange(200, dtype=torch.uint8).view(-1, 1, 1, 1), labels, list("abcd"))
    rest, held_out = data.split(0.2, seed)
    assert sorted(torch.cat([rest.images, held_out.images]).flatten().tolist()) == list(range(200))
    assert (held_out.labels.bincount() - 0.2 * labels.bincount()).abs().max() <= 0.5
    assert torch.equal(data.split(0.2, seed)[1].images, held_out.images)


def test_only_renumbers_in_the_order_given():
    data = numbered(5)
    kept = data.only(["3", "1"])
    assert kept.labels.tolist() == [1, 0]
    assert torch.equal(kept.images, data.images[[1, 3]])
    with pytest.raises(VislibError, match="no class 'plane'"):
        data.only(["plane"])


def test_float_images_are_refused_since_they_would_be_scaled_twice():
    with pytest.raises(VislibError, match="uint8"):
        ImageSet(torch.rand(2, 3, 4, 4), torch.zeros(2), ["a"])


@pytest.mark.parametrize("seed", range(3))
def test_measured_preprocessing_gives_mean_0_and_deviation_1(seed):
    torch.manual_seed(seed)
    images = numbered(50).images // torch.tensor([1, 2, 5], dtype=torch.uint8).view(3, 1, 1)
    result = Preprocessing.measure(images)(images)
    assert result.mean(dim=(0, 2, 3)).abs().max() < 1e-5
    assert (result.std(dim=(0, 2, 3), correction=0) - 1).abs().max() < 1e-5


@pytest.mark.parametrize("number", [int, float, np.float64])
def test_statistics_of_any_number_type_give_float32_inputs(number):
    steps = Preprocessing(1, (number(0),), (number(2),))
    inputs = steps(torch.tensor([[[[51]]]], dtype=torch.uint8))
    assert inputs.dtype == torch.float32 and inputs.item() == pytest.approx(0.1)


@pytest.mark.parametrize("shape", [(90, 30), (30, 90), (64, 48), (50, 50)])
def test_padding_keeps_the_corners_and_the_shape(shape):
    steps = Preprocessing(60, (0, 0, 0), (1, 1, 1), padded=True)
    pixels = steps.pixels(Image.new("RGB", shape, "red"))
    red = pixels[0] == 255
    assert [red.sum(dim=1).max(), red.sum(dim=0).max()] == [60 * n / max(shape) for n in shape]
    assert (pixels[:, ~red] == 128).all()


@pytest.mark.parametrize("shape", [(5000, 1), (2, 900)])
def test_a_sliver_is_not_padded_to_nothing(shape):
    steps = Preprocessing(60, (0,), (1,), padded=True)
    assert (steps.pixels(Image.new("L", shape, 200)) == 200).all()


def test_a_wide_picture_is_cropped_and_not_squashed():
    picture = Image.new("RGB", (300, 60), "red")
    picture.paste("blue", (90, 0, 210, 60))
    assert UNCHANGED.pixels(picture).flatten(1).unique(dim=1).tolist() == [[0], [0], [255]]


def test_each_picture_gets_its_own_shift_and_every_shift_occurs():
    torch.manual_seed(0)
    picture = numbered(1).images
    padded = functional.pad(picture.float(), [1] * 4, mode="reflect")[0].byte()
    crops = torch.stack([padded[:, y : y + 6, x : x + 6] for y in range(3) for x in range(3)])
    shifted = random_shift(picture.expand(200, -1, -1, -1), pixels=1)
    assert torch.equal(shifted.unique(dim=0), crops.unique(dim=0))


@pytest.mark.parametrize(("count", "batch_size"), [(1, 4), (9, 4), (12, 4), (7, 1)])
def test_batches_give_every_picture_once_with_its_own_label(count, batch_size):
    data = numbered(count)
    batches = Batches(data, UNCHANGED, batch_size, shuffle=True, device="cpu")
    inputs, labels = map(torch.cat, zip(*batches, strict=True))
    assert len(list(batches)) == len(batches)
    assert sorted(labels.tolist()) == list(range(count))
    assert torch.allclose(inputs, data.images[labels].float())


def test_two_epochs_show_every_picture_both_ways():
    data = numbered(40)
    batches = Batches(data, UNCHANGED, 40, flip=True, device="cpu")
    [(first, _)], [(second, _)] = batches, batches
    assert torch.equal(first, second.flip(-1))
    assert 10 < torch.isclose(first, data.images.float()).flatten(1).all(dim=1).sum() < 30


def test_early_epochs_can_be_smaller():
    batches = Batches(numbered(2), UNCHANGED, sizes=[3, 4])
    assert [inputs.shape[-1] for _ in range(3) for inputs, _ in batches] == [3, 4, 6]


def test_real_mnist_has_the_published_values(real_data):
    train, _, test = load_mnist(validation_fraction=0)
    assert (train.images.shape, len(test)) == ((60_000, 1, 28, 28), 10_000)
    measured = Preprocessing.measure(train.images)
    assert measured.mean + measured.std == pytest.approx((0.1307, 0.3081), abs=5e-5)


def test_practice_mnist_says_what_it_is(practice, capsys):
    assert load_mnist().test.images.shape == (500, 1, 28, 28)
    assert "PRACTICE DATA" in capsys.readouterr().err


def test_each_picture_gets_its_own_small_warp():
    torch.manual_seed(0)
    square = functional.pad(torch.full((50, 1, 8, 8), 255, dtype=torch.uint8), [10] * 4)
    warped = random_warp(square)
    assert len(warped.unique(dim=0)) == 50
    assert (warped[:, :, 13:15, 13:15] >= 254).all() and not warped[:, :, :5].any()
