"""The parts of the fast recipes: Winograd's convolution, hard pictures and extra views."""

from dataclasses import replace
from functools import partial
from unittest.mock import patch

import pytest
import torch
from PIL import Image
from torch import nn
from torch.nn import functional

from vislib import VislibError
from vislib.datasets import ImageSet, Splits, load_cifar10
from vislib.evaluation import evaluate
from vislib.experiments import train_recipe
from vislib.export import export_onnx
from vislib.hardest import HardestBatches, margins
from vislib.models.views import MirrorAverage, ShiftAverage
from vislib.models.winograd import QuickConvolution, winograd
from vislib.muon import orthogonalise
from vislib.prediction import probabilities
from vislib.preprocessing import Preprocessing
from vislib.recipes import RECIPES
from vislib.runs import load_run, save_run
from vislib.training import fit

UNCHANGED = Preprocessing(1, (0.0,), (1 / 255,))


@pytest.mark.parametrize("side", range(1, 19))
def test_winograd_gives_the_convolution_and_its_gradients(side):
    torch.manual_seed(side)
    count, inputs, outputs = torch.randint(1, 6, (3,)).tolist()
    features = torch.randn(count, inputs, side, side, dtype=torch.float64, requires_grad=True)
    weight = torch.randn(outputs, inputs, 3, 3, dtype=torch.float64, requires_grad=True)
    ours, theirs = winograd(features, weight), functional.conv2d(features, weight, padding=1)
    torch.testing.assert_close(ours, theirs)
    gradients = [torch.autograd.grad(y.sin().sum(), [features, weight]) for y in (ours, theirs)]
    torch.testing.assert_close(*gradients)


@pytest.mark.parametrize("pooled", [False, True])
@pytest.mark.parametrize("side", [2, 3, 7, 12, 15, 16])
def test_in_float32_it_trains_within_a_thousandth(side, pooled):
    torch.manual_seed(side)
    layer, features = QuickConvolution(32, 96, pooled), torch.randn(3, 32, side, side)
    after, results = nn.AvgPool2d(1 + pooled), []
    for training in (True, False):
        outputs = after(layer.train(training)(features.requires_grad_()))
        results.append(
            [outputs, *torch.autograd.grad(outputs.sin().sum(), [features, layer.weight])]
        )
    for quick, direct in zip(*results, strict=True):
        assert 0 < (quick - direct).norm() / direct.norm() < 1e-3


@pytest.mark.parametrize(("precision", "error"), [(torch.float32, 1e-3), (torch.bfloat16, 0.05)])
@pytest.mark.parametrize("shape", [(8, 200), (64, 64), (90, 12)])
def test_orthogonalising_applies_the_polynomial_to_each_singular_value(shape, precision, error):
    torch.manual_seed(0)
    matrix = torch.randn(shape) * torch.logspace(0, -2, shape[0])[:, None]
    left, values, right = torch.linalg.svd(matrix / matrix.norm(), full_matrices=False)
    for _ in range(3):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    assert (orthogonalise(matrix, precision) - left * values @ right).norm() < error * values.norm()


@pytest.mark.parametrize("side", [3, 4, 6, 7, 8])
def test_in_bfloat16_it_trains_within_two_percent_and_predicts_exactly(side):
    torch.manual_seed(0)
    layer, features = QuickConvolution(128, 16), torch.randn(4, 128, side, side).bfloat16()
    with torch.autocast("cpu", torch.bfloat16):
        direct = functional.conv2d(features, layer.weight, padding=1)
        trained, predicted = layer(features), layer.eval()(features)
    assert 0 < (trained - direct).float().norm() / direct.float().norm() < 0.02
    assert torch.equal(predicted, direct)


def test_a_margin_is_the_lead_of_the_right_class():
    logits = torch.tensor([[3.0, 1, 2], [3, 1, 2]])
    assert margins(logits, torch.tensor([0, 1])).tolist() == [1, -2]


def numbered_batches(count, batch_size, shares):
    """Each picture is one pixel that holds its number."""
    data = ImageSet(torch.arange(count).byte().view(-1, 1, 1, 1), torch.zeros(count).long(), "ab")
    return HardestBatches(data, UNCHANGED, batch_size, shares=shares, device="cpu")


def watch_an_epoch(batches, lead):
    seen, loss = [], batches.watching(functional.cross_entropy)
    for inputs, labels in batches:
        numbers = inputs.flatten().round()
        loss(torch.stack([lead(numbers), 0 * numbers], dim=1).requires_grad_(), labels)
        loss(torch.zeros(2, 2), torch.zeros(2).long())  # as validation calls it
        seen += numbers.long().tolist()
    return seen


@pytest.mark.parametrize("batch_size", [1, 7, 100])
def test_later_epochs_take_the_hardest_and_learned_pictures_make_room(batch_size):
    torch.manual_seed(0)
    batches = numbered_batches(40, batch_size, (1, 0.25))
    assert batches.steps(3) == -(-40 // batch_size) + 2 * -(-10 // batch_size)
    assert sorted(watch_an_epoch(batches, lambda number: number)) == list(range(40))
    second = watch_an_epoch(batches, lambda number: number + 100)
    assert sorted(second) == list(range(10)) != second
    assert len(batches) == -(-10 // batch_size)
    assert sorted(watch_an_epoch(batches, lambda number: number)) == list(range(10, 20))


def test_unseen_pictures_come_first():
    batches = numbered_batches(40, 8, (0.5,))
    first, second = (watch_an_epoch(batches, lambda number: -number) for _ in range(2))
    assert sorted(first + second) == list(range(40))


@pytest.mark.parametrize("shares", [(), (1, 0), (50,)])
def test_impossible_shares_are_refused(shares):
    with pytest.raises(VislibError, match="shares must be"):
        numbered_batches(4, 2, shares)


def test_misuse_is_named():
    batches = numbered_batches(4, 2, (1, 0.5))
    with pytest.raises(VislibError, match="cannot go with"):
        replace(batches, mix=lambda *batch: batch)
    list(batches)
    with pytest.raises(VislibError, match="watching"):
        list(batches)


def test_the_same_batches_can_resume_after_an_interruption(tmp_path):
    batches = numbered_batches(8, 2, (1, 0.5))
    model = nn.Sequential(nn.Flatten(), nn.Linear(1, 2))
    train = partial(
        fit, model, batches, torch.optim.SGD(model.parameters()), 2, device="cpu",
        loss_function=batches.watching(functional.cross_entropy), checkpoint=tmp_path / "saved",
    )  # fmt: skip
    next(train())
    assert [epoch.number for epoch in train()] == [1, 2]


def test_six_views_have_the_published_weights():
    class Corner(nn.Module):
        def forward(self, inputs):
            return inputs[:, 0, 1, 1]

    picture = 10.0 ** torch.arange(16).double().view(1, 1, 4, 4)
    pixel = picture[0, 0]
    shifted = pixel[0, 0] + pixel[0, 1] + pixel[2, 2] + pixel[2, 3]
    expected = (pixel[1, 1] + pixel[1, 2]) / 4 + shifted / 8
    assert ShiftAverage(MirrorAverage(Corner()))(picture) == expected


@pytest.fixture
def small(practice):
    splits = Splits(*(split.subset(slice(120)) for split in load_cifar10()))
    recipe = replace(
        RECIPES["cifar10-94"], epochs=4, batch_size=40, sizes=(17, 25), shares=(1, 0.5),
        arguments={"widths": [8, 128, 16], "residuals": [0, 1, 2]},
    )  # fmt: skip
    return partial(train_recipe, recipe, splits, precision=torch.bfloat16), splits


def test_a_resumed_run_remembers_which_pictures_were_hard(small, tmp_path):
    def stop(epoch):
        if epoch.number == 2:
            raise KeyboardInterrupt

    train, _ = small
    with pytest.raises(KeyboardInterrupt):
        train(checkpoint=tmp_path / "checkpoint", report=stop)
    resumed, unbroken = train(checkpoint=tmp_path / "checkpoint"), train()
    if resumed.metrics["device"] != "cpu":
        pytest.skip("only a CPU repeats a run exactly")
    weights = [run.model.state_dict() for run in (resumed, unbroken)]
    torch.testing.assert_close(*weights, rtol=0, atol=0)


def test_float32_reaches_the_optimiser(small):
    with patch("vislib.muon.orthogonalise", wraps=orthogonalise) as spy:
        small[0](precision=torch.float32)
    assert {call.args[1] for call in spy.call_args_list} == {torch.float32}
    assert orthogonalise(torch.ones(3, 2), torch.float32).dtype == torch.float32


def test_a_saved_run_predicts_and_exports_with_the_views_that_it_was_scored_on(small, tmp_path):
    train, splits = small
    with patch("vislib.experiments.evaluate", wraps=evaluate) as spy:
        run = train()
    six = ShiftAverage(MirrorAverage(run.model))
    assert repr(spy.call_args.args[0]) == repr(six)

    save_run(run, tmp_path / "run")
    loaded, pixels = load_run(tmp_path / "run"), splits.test.images[:1]
    answer = probabilities(loaded, [Image.fromarray(pixels[0].permute(1, 2, 0).numpy())])
    expected = six.cpu()(run.preprocessing(pixels)).softmax(dim=1)
    torch.testing.assert_close(answer, expected, atol=1e-4, rtol=0)
    export_onnx(loaded, tmp_path / "run.onnx")  # refuses if ONNX Runtime disagrees


@pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")
@pytest.mark.parametrize(("name", "least"), [("cifar10-90", 0.893), ("cifar10-94", 0.934)])
def test_the_recipes_reach_their_accuracy_on_cuda(real_data, name, least):
    """The limits allow for the luck of one seed."""
    metrics = train_recipe(RECIPES[name], RECIPES[name].load(), seed=1).metrics
    assert metrics["device"] == "cuda" and metrics["test_accuracy"] > least
