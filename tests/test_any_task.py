"""The one loop on tasks other than classifying, each tiny enough to learn in a moment."""

import copy
from collections import namedtuple
from functools import partial

import matplotlib.pyplot as plt
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader
from torch.utils.tensorboard import SummaryWriter
from torchvision.ops import box_iou

from vislib import VislibError
from vislib.augment import random_shift
from vislib.batches import Batches
from vislib.datasets import ImageSet
from vislib.devices import computing_in
from vislib.evaluation import evaluate
from vislib.logs import log_epoch
from vislib.plots import plot_history
from vislib.preprocessing import Preprocessing
from vislib.running import to_device
from vislib.steps import count_examples, measure
from vislib.training import fit

PLAIN = Preprocessing.unscaled(8)
EXACT = {"device": "cpu", "precision": torch.float32}


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def train(model, batches, epochs, rate=0.02, **options):
    optimizer = torch.optim.Adam(model.parameters(), lr=rate)
    return list(fit(model, batches, optimizer, epochs, **options))


def bright_pixels(count=24):
    images = torch.randint(2, (count, 1, 8, 8), dtype=torch.uint8).expand(-1, 3, -1, -1) * 255
    return ImageSet(images, (images[:, 0] > 0).long(), ["dark", "bright"])


def test_masks_are_flipped_with_their_pictures_and_scored_by_the_pixel():
    data, model = bright_pixels(), nn.Conv2d(3, 2, 1)
    batches = Batches(data, PLAIN, 8, shuffle=True, flip=True)
    for inputs, masks in [*batches, *batches]:
        assert torch.equal(inputs[:, 0].long(), masks)
    right = (model(data.images / 255).argmax(dim=1) == data.labels).double().mean().item()
    assert evaluate(model, Batches(data, PLAIN, 7), **EXACT).accuracy == pytest.approx(right)
    last = train(model, batches, 15, 0.1, validation=Batches(data, PLAIN))[-1]
    assert last.accuracy == last.validation_accuracy == 1


@pytest.mark.parametrize("option", [{"augment": random_shift}, {"sizes": (4,)}])
def test_what_would_part_pictures_from_their_masks_is_refused(option):
    with pytest.raises(VislibError, match="mix="):
        Batches(bright_pixels(), PLAIN, **option)


@pytest.mark.parametrize(
    ("ignored", "loss"),
    [
        (-100, functional.cross_entropy),
        (255, nn.CrossEntropyLoss(ignore_index=255)),
        (255, partial(functional.cross_entropy, ignore_index=255)),
        (255, lambda logits, masks: functional.cross_entropy(logits, masks, ignore_index=255)),
    ],
)
def test_ignored_pixels_are_not_scored(ignored, loss):
    logits, masks = torch.tensor([[[[1.0, 1, 1]], [[0, 0, 0]]]]), torch.tensor([[[0, 1, ignored]]])
    result = evaluate(nn.Identity(), [(logits, masks)], loss)
    assert result.accuracy == 0.5 and result.confusion.tolist() == [[1, 0], [1, 0]]


@pytest.mark.parametrize("shape", [(), (1,), (3,), (2, 4, 4)])
@pytest.mark.parametrize("loss", [functional.mse_loss, nn.L1Loss(), torch.dist])
def test_regression_has_no_accuracy(shape, loss):
    model = nn.PReLU()
    batches = [(torch.randn(6, *shape), torch.rand(6, *shape))]
    [epoch] = train(model, batches, 1, loss_function=loss, validation=batches)
    assert epoch.accuracy is epoch.validation_accuracy is None and "accuracy" not in str(epoch)
    assert evaluate(model, batches, loss).accuracy is None


def test_boxes_in_lists_of_pictures_of_several_sizes():
    def example(side):
        picture, (left, top) = torch.zeros(1, side, side), torch.randint(side // 2, (2,)).tolist()
        picture[:, top : top + side // 2, left : left + side // 2] = 1
        box = torch.tensor([[left, top, left + side // 2, top + side // 2]]) / side
        return picture, {"boxes": box, "name": "square"}

    def step(model, batch):
        pictures, targets = batch
        small = torch.stack([functional.adaptive_avg_pool2d(one, 4) for one in pictures])
        boxes, truth = model(small).float(), torch.cat([one["boxes"] for one in targets])
        return functional.mse_loss(boxes, truth), {"IoU": box_iou(boxes, truth).diag().mean()}

    examples = [example(side) for side in [8, 16, 24] * 11]
    loader = DataLoader(examples, 8, collate_fn=lambda batch: tuple(zip(*batch, strict=True)))
    model = nn.Sequential(nn.Flatten(), nn.Linear(16, 4))
    last = train(model, loader, 40, step=step, validation=loader, **EXACT)[-1]
    whole = step(model, tuple(zip(*examples, strict=True)))[1]["IoU"].item()
    assert last.validation_scores["IoU"] == pytest.approx(whole, abs=1e-5) and whole > 0.7


def test_two_views_with_no_labels():
    def step(model, views):
        first, second = (functional.normalize(model(view)) for view in views)
        likeness, pairs = 10 * first @ second.T, torch.arange(len(first), device=first.device)
        found = (likeness.argmax(dim=1) == pairs).float().mean()
        return functional.cross_entropy(likeness, pairs), {"pairs found": found}

    def view(content):
        return torch.cat([content, 3 * torch.randn(len(content), 8)], dim=1)

    batches = [[view(content), view(content)] for content in torch.randn(20, 16, 8)]
    history = train(nn.Linear(16, 8), batches, 10, step=step)
    assert history[0].scores["pairs found"] < 0.5 and history[-1].scores["pairs found"] > 0.9


def test_a_denoiser_with_a_time_input_resumes_plots_and_logs(tmp_path):
    class Denoiser(nn.Module):
        def __init__(self):
            super().__init__()
            self.layers = nn.Sequential(nn.Linear(3, 32), nn.ReLU(), nn.Linear(32, 2))

        def forward(self, points, time):
            return self.layers(torch.cat([points, time], dim=1))

    def step(model, points):
        noise, time = torch.randn_like(points), torch.rand_like(points[:, :1])
        error = model((1 - time) * points + time * noise, time) - noise
        return error.square().mean(), {"mean $error": error.abs().mean()}

    batches, model = list(torch.ones(20, 32, 2)), Denoiser()
    options = {"step": step, "validation": batches[:2], "seed": 1, "device": "cpu"}
    stopped, resumed = copy.deepcopy(model), Denoiser()
    history = train(model, batches, 6, **options)
    assert history[-1].loss < history[0].loss / 2
    assert measure(model, batches, step).keys() == {"loss", "mean $error"}

    optimizer = torch.optim.Adam(stopped.parameters(), lr=0.02)
    next(fit(stopped, batches, optimizer, 6, checkpoint=tmp_path / "saved", **options))
    again = train(resumed, batches, 6, checkpoint=tmp_path / "saved", **options)
    assert [epoch.scores for epoch in again] == [epoch.scores for epoch in history]

    figure = plot_history(history)
    assert [axes.get_ylabel() for axes in figure.axes] == ["loss", r"mean \$error"]
    assert figure.axes[1].lines[0].get_ydata()[-1] == history[-1].scores["mean $error"]
    plt.close(figure)
    with SummaryWriter(tmp_path / "log") as writer:
        log_epoch(writer, history[0])
    tags = EventAccumulator(str(tmp_path / "log")).Reload().Tags()["scalars"]
    assert len(tags) == 5 and "mean $error/validation" in tags


def test_batches_of_any_shape_are_counted_and_moved():
    pictures, pair = torch.zeros(5, 3, 4, 4), namedtuple("Pair", "inputs labels")
    for batch in [
        pictures,
        [pictures],
        pair(pictures, None),
        ([pictures, pictures], 0),
        {"time": 1, "picture": pictures},
        (list(pictures), [{}] * 5),
        (["name"] * 5, pictures),
    ]:
        moved = to_device(batch, torch.device("meta"))
        assert count_examples(moved) == 5 and type(moved) is type(batch)
        assert "meta" in repr(moved) and "0." not in repr(moved)


def test_batches_with_no_labels_need_a_step():
    with pytest.raises(VislibError, match="step="):
        train(nn.Conv2d(3, 3, 1), torch.ones(4, 3, 2, 2).split(2), 1, loss_function=nn.MSELoss())


def test_masks_and_numbers_are_split_at_random():
    masks = bright_pixels(16)
    for data in (masks, ImageSet(masks.images, torch.rand(16), ["age"])):
        assert [len(part) for part in data.split(0.25)] == [12, 4]


@pytest.mark.parametrize("precision", [torch.float32, torch.bfloat16])
def test_a_step_may_train_a_second_network_with_an_optimiser_of_its_own(precision):
    pictures, first = torch.randn(4, 3, 8, 8), nn.Sequential(nn.Conv2d(3, 4, 3), nn.Conv2d(4, 2, 3))
    for model in (by_hand := copy.deepcopy(first), first):
        ours, theirs = (torch.optim.Adam(part.parameters(), 0.05, fused=True) for part in model)

        def step(model, batch, theirs=theirs):
            theirs.zero_grad()
            (before := model[1](model[0](batch).detach()).mean()).backward()
            theirs.step()
            return (after := model(batch).mean()), {"gain": before - after}

        step(model, pictures)
        if model is by_hand:
            with computing_in(precision, torch.device("cpu")):
                expected = step(model, pictures)[1]["gain"].item()
    [epoch] = fit(first, [pictures], ours, 1, step=step, device="cpu", precision=precision)
    assert epoch.scores["gain"] == pytest.approx(expected, rel=0.05) and expected > 0.05
    torch.testing.assert_close(first[1].weight, by_hand[1].weight, atol=5e-3, rtol=0)
