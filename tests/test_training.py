import copy
import errno
import os
from dataclasses import replace

import pytest
import torch
from torch import nn
from torch.nn import functional
from torch.optim.lr_scheduler import ReduceLROnPlateau
from torch.utils.data import DataLoader, TensorDataset

from vislib import VislibError
from vislib.augment import random_shift
from vislib.batches import Batches
from vislib.datasets import ImageSet
from vislib.evaluation import evaluate
from vislib.muon import Muon
from vislib.preprocessing import Preprocessing
from vislib.schedules import make_schedule
from vislib.training import fit

EXACT = {"device": "cpu", "precision": torch.float32}
DEVICES = [
    "cpu",
    pytest.param("cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")),
    pytest.param("mps", marks=pytest.mark.skipif(not torch.mps.is_available(), reason="no MPS")),
]


def pictures(count=33):
    """Class 1 is brighter than class 0."""
    torch.manual_seed(0)
    labels = torch.arange(count) % 2
    images = torch.randint(150, (count, 3, 8, 8)) + 100 * labels.view(-1, 1, 1, 1)
    return ImageSet(images.byte(), labels, ["dark", "bright"])


def loader(count=33, batch_size=8, shuffle=False):
    data = pictures(count)
    return DataLoader(TensorDataset(data.images / 255 - 0.5, data.labels), batch_size, shuffle)


def network():
    torch.manual_seed(0)
    return nn.Sequential(
        nn.Conv2d(3, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten(),
        nn.Linear(4, 8), nn.BatchNorm1d(8), nn.Dropout(0.1), nn.Linear(8, 2),
    )  # fmt: skip


def sgd(model, rate=0.1):
    return torch.optim.SGD(model.parameters(), lr=rate)


@pytest.mark.parametrize("clip_norm", [None, 0.1])
def test_fit_is_the_bare_loop(clip_norm):
    ours = nn.Sequential(nn.Flatten(), nn.Linear(192, 2))
    bare, batches = copy.deepcopy(ours), list(loader())
    optimizer = sgd(ours)
    schedule = make_schedule("linear", optimizer, 10)
    history = list(
        fit(ours, batches, optimizer, 2, schedule=schedule, clip_norm=clip_norm, **EXACT)
    )
    losses = []
    for step, (inputs, labels) in enumerate(batches * 2):
        bare.zero_grad()
        each = functional.cross_entropy(bare(inputs), labels, reduction="none")
        each.mean().backward()
        nn.utils.clip_grad_norm_(bare.parameters(), clip_norm or 1e9)
        sgd(bare, 0.1 * (1 - step / 10)).step()
        losses += each.tolist()
    torch.testing.assert_close(ours.state_dict(), bare.state_dict())
    assert history[0].loss == pytest.approx(sum(losses[:33]) / 33, rel=1e-5)
    assert [epoch.learning_rate for epoch in history] == pytest.approx([0.1, 0.05])


@pytest.mark.parametrize("device", DEVICES)
def test_a_last_batch_of_one_trains_with_batch_norm(device):
    model, data = network(), pictures(33)
    batches = Batches(
        data, Preprocessing.measure(data.images), 8, True, True, random_shift, device=device
    )
    history = list(fit(model, batches, sgd(model), 8, validation=batches, device=device))
    assert history[-1].validation_accuracy == 1
    assert model[1].num_batches_tracked == 8 * 4


def test_float16_with_loss_scaling_learns():
    model = nn.Sequential(nn.Flatten(), nn.Linear(192, 2))
    options = {"device": "cpu", "precision": torch.float16, "clip_norm": 1.0}
    assert list(fit(model, loader(), sgd(model), 4, **options))[-1].accuracy == 1


def test_in_float16_the_schedule_waits_for_the_steps_that_are_skipped():
    model, steps = nn.Sequential(nn.Flatten(), nn.Linear(192, 2)), []
    batches = [(100 * inputs, labels) for inputs, labels in loader()]  # the gradients overflow
    optimizer = sgd(model, 1e-6)
    optimizer.register_step_post_hook(lambda *_: steps.append(1))
    schedule = make_schedule("linear", optimizer, 20)
    list(fit(model, batches, optimizer, 4, schedule=schedule, device="cpu", precision=torch.half))
    assert 0 < schedule.last_epoch == len(steps) < 20


def test_channels_last_is_used_unless_the_model_flattens_with_view():
    class Tutorial(nn.Module):
        def __init__(self):
            super().__init__()
            self.convolution, self.head = nn.Conv2d(3, 4, 3), nn.Linear(144, 2)

        def forward(self, inputs):
            return self.head(self.convolution(inputs).view(-1, 144))

    viewing, usual, layouts = Tutorial(), network(), set()
    usual[0].register_forward_hook(
        lambda _, __, maps: layouts.add(maps.is_contiguous(memory_format=torch.channels_last))
    )
    for model in (viewing, usual):
        history = list(fit(model, loader(32), sgd(model), 3, validation=loader(), device="cpu"))
        assert history[-1].loss < history[0].loss
    assert layouts == {True} and usual[0].weight.is_contiguous()


@pytest.mark.parametrize("batch_size", [1, 5, 32, 100])
def test_evaluation_weighs_every_picture_equally(batch_size):
    model, (inputs, labels) = network(), loader().dataset.tensors
    result = evaluate(model, loader(batch_size=batch_size), **EXACT)
    logits = model.eval()(inputs)
    assert result.loss == pytest.approx(functional.cross_entropy(logits, labels).item(), rel=1e-5)
    assert result.accuracy == (logits.argmax(dim=1) == labels).sum().item() / 33
    assert result.confusion.sum(dim=1).tolist() == [17, 16]


def test_soft_labels_and_single_scores_have_an_accuracy():
    soft = [(torch.tensor([[2.0, 0], [2, 0]]), torch.tensor([[0.7, 0.3], [0.1, 0.9]]))]
    assert evaluate(nn.Identity(), soft).accuracy == 0.5
    single = [(torch.tensor([[2.0], [-1], [3], [1]]), torch.tensor([[1.0], [0], [1], [0]]))]
    assert evaluate(nn.Identity(), single, nn.BCEWithLogitsLoss()).accuracy == 0.75


def start(checkpoint, kind="adam", schedule="one-cycle", seed=3):
    model, data = network(), pictures()
    batches = Batches(
        data, Preprocessing.measure(data.images), 8, True, True, random_shift, (6,), "cpu"
    )
    optimizer = torch.optim.AdamW(model.parameters(), lr=0.01, fused=True)
    if kind == "muon":
        optimizer, batches = Muon(model.parameters(), lr=0.01), loader(shuffle=True)
    if schedule == "plateau":
        schedule = ReduceLROnPlateau(optimizer, patience=0, threshold=0.9)
    else:
        schedule = make_schedule(schedule, optimizer, 4 * len(batches))
    options = {"schedule": schedule, "checkpoint": checkpoint, "seed": seed, "device": "cpu"}
    return model, fit(model, batches, optimizer, 4, validation=loader(), **options)


@pytest.mark.parametrize("kind", ["adam", "muon"])
@pytest.mark.parametrize(
    "schedule", ["constant", "step", "exponential", "linear", "cosine", "one-cycle", "plateau"]
)
@pytest.mark.parametrize("stop_after", [1, 2, 4])
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, kind, schedule, stop_after):
    unbroken, epochs = start(None, kind, schedule)
    expected = [replace(epoch, seconds=0) for epoch in epochs]
    _, epochs = start(tmp_path / "checkpoint", kind, schedule)
    for _ in range(stop_after):
        next(epochs)
    resumed, epochs = start(tmp_path / "checkpoint", kind, schedule)
    assert [replace(epoch, seconds=0) for epoch in epochs] == expected
    torch.testing.assert_close(resumed.state_dict(), unbroken.state_dict(), rtol=0, atol=0)
    assert (expected[-1].learning_rate == 0.01) == (schedule == "constant")


@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_last_checkpoint_whole(tmp_path, monkeypatch, fault):
    def fail(_):
        raise fault

    _, epochs = start(tmp_path / "checkpoint")
    next(epochs)
    before = (tmp_path / "checkpoint").read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(type(fault)):
        next(epochs)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_other_checkpoints_are_refused_and_left_alone(tmp_path):
    path = tmp_path / "checkpoint"
    next(start(path)[1])
    with pytest.raises(VislibError, match="different seed"):
        next(start(path, seed=4)[1])
    torch.save({"weights": 1}, path)
    with pytest.raises(VislibError, match="not a checkpoint"):
        next(start(path)[1])
    assert torch.load(path) == {"weights": 1}


def test_nan_stops_training_with_advice_and_is_not_saved(tmp_path):
    model = nn.Sequential(nn.Flatten(), nn.Linear(192, 9), nn.Linear(9, 2))
    with pytest.raises(VislibError, match="learning rate"):
        list(fit(model, loader(), sgd(model, 1e30), 2, checkpoint=tmp_path / "checkpoint"))
    assert not list(tmp_path.iterdir())


def test_a_loader_over_a_stream_with_no_length_trains_as_a_list_does(tmp_path):
    pictures, labels = torch.randn(10, 3, 8, 8), torch.arange(10) % 2

    class Stream(torch.utils.data.IterableDataset):
        def __iter__(self):
            return zip(pictures, labels, strict=True)

    stream, losses = DataLoader(Stream(), batch_size=4), []
    for number, batches in enumerate([stream, list(stream)]):
        torch.manual_seed(0)
        model = nn.Sequential(nn.Flatten(), nn.Linear(192, 2))
        epochs = fit(model, batches, sgd(model), 2, checkpoint=tmp_path / str(number))
        losses.append([epoch.loss for epoch in epochs])
    assert losses[0] == losses[1]


def test_a_used_up_generator_is_an_error():
    model = network()
    with pytest.raises(VislibError, match="only once"):
        list(fit(model, iter(loader()), sgd(model), 2))


def test_an_unknown_schedule_is_an_error():
    with pytest.raises(VislibError, match="no schedule 'cosin'"):
        make_schedule("cosin", sgd(network()), 10)
