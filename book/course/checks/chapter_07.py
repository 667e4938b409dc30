"""Checks for "Birds against planes"."""

import random
from typing import Any

import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

from course.checks.comparing import expect, require, rule_out
from course.checks.inputs import growing, numbers, up_to
from course.checks.methods import by_arithmetic
from course.checks.trials import Trial


def check_count_mlp(trial: Trial) -> None:
    with by_arithmetic():
        rule_out(trial.ask([4, 3]), 12, "that counts the weights. Each output also has a bias.")
        trial.compare([4, 3], advice="Each output has a weight for every input, and one bias.")
        advice = "Add every layer's weights and biases."
        for size in growing(2, 500):
            layers = random.randint(2, min(size + 1, 7))
            trial.compare(up_to(*[size] * layers), advice=advice)
        trial.compare([3072, 1024, 512, 2], advice=advice)
        trial.compare(
            [12288, 1401, 2], advice="Count in integers. A float32 loses the last digits."
        )


def check_accuracy_of(trial: Trial) -> None:
    def score(model: nn.Sequential, loader: DataLoader) -> Any:
        def watch(layer: nn.Module, _: object) -> None:
            require(not layer.training, "call model.eval() before you score.")
            require(not torch.is_grad_enabled(), "score inside torch.no_grad().")

        for layer in model:
            layer.register_forward_pre_hook(watch)
        return trial.ask(model, loader)

    logits = torch.tensor([[2.0, 1.0]] * 4 + [[1.0, 2.0]])
    loader = DataLoader(TensorDataset(logits, torch.zeros(5, dtype=torch.long)), batch_size=4)
    result = score(nn.Sequential(nn.Dropout()), loader)
    rule_out(result, 0.5, "that averages the batches' accuracies. Count pictures instead.")
    expect(result, 0.8, "Four answers in five are right. Give a share between 0 and 1.")
    for count in growing(1, 70, count=20):
        classes, batch_size = random.randint(2, 5), random.randint(1, 16)
        model = nn.Sequential(nn.Flatten(), nn.Linear(12, classes), nn.BatchNorm1d(classes))
        examples = TensorDataset(numbers(count, 3, 2, 2), torch.randint(classes, (count,)))
        loader = DataLoader(examples, batch_size, shuffle=True)
        expected = trial.solve(model, loader)
        expect(score(model.train(), loader), expected, "Every picture should count once.")


def check_stop_early(trial: Trial) -> None:
    for losses, patience, advice in [
        ([0.9, 0.5, 0.6, 0.7, 0.8], 2, "Return the best epoch, counting from 1."),
        ([0.9, 0.5, 0.6, 0.7, 0.1], 2, "Training stops after epoch 4, and never sees the 0.1."),
        ([0.9, 1.0, 0.5, 0.6, 0.4], 2, "A new best starts the count again."),
        ([0.9, 1.0, 0.5], 1, "With a patience of 1, one bad epoch ends the training."),
        ([0.9, 1.0, 1.1, 0.5], 3, "With a patience of 3, two bad epochs do not end it."),
        ([0.5, 0.5, 0.4], 1, "A loss that equals the lowest is not a new low."),
        ([0.5, 0.49999], 1, "Any new low counts, however slight."),
        ([0.9, 0.5, 0.6], 2, "If the losses run out before the patience, keep the best so far."),
        ([0.0, 0.3], 2, "The first epoch can be the best."),
        ([25000.0, 24000.0, 26000.0], 2, "A loss can be of any size."),
    ]:
        trial.compare(losses, patience, advice=advice)
    advice = "Stop once `patience` epochs in a row have failed to beat the best so far."
    for epochs in growing(1, 30, count=200):
        losses = [round(4 - epoch / 10 + random.uniform(-0.6, 0.6), 1) for epoch in range(epochs)]
        trial.compare(losses, random.randint(1, 6), advice=advice)
