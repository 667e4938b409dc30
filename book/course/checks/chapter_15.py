"""Checks for "Transfer and distillation"."""

from collections import OrderedDict
from collections.abc import Callable

import torch
from torch import nn

from course.checks import close, expect, require


def check_freeze(answer: Callable) -> None:
    norm = nn.BatchNorm1d(2)
    module = nn.Sequential(nn.Linear(2, 2), norm)
    answer(module)
    learning = any(weight.requires_grad for weight in module.parameters())
    require(not learning, "its parameters still take gradients, so an optimiser would move them.")
    module(torch.rand(8, 2) + 5)
    require(close(norm.running_mean, [0, 0]), "passing photos through still changes batch norm.")


def check_two_rates(answer: Callable) -> None:
    model = nn.Sequential(OrderedDict(conv1=nn.Conv2d(1, 1, 1), fc=nn.Linear(1, 2)))
    groups = answer(model, 0.5)
    require(isinstance(groups, list), "return a list of dictionaries.")
    pairs = [(weight, group["lr"]) for group in groups for weight in group["params"]]
    for name, parameter in model.named_parameters():
        rates = [rate for weight, rate in pairs if weight is parameter]
        require(len(rates) == 1, f"{name} is in {len(rates)} groups. It must be in exactly one.")
        wanted = 0.5 if name.startswith("fc.") else 0.05
        expect(rates[0], wanted, f"the rate of {name}, given 0.5", "The backbone gets a tenth.")


def check_most_similar(answer: Callable) -> None:
    features = torch.tensor([[0.0, 1.0], [9.0, 9.0], [0.1, 0.0], [-1.0, 0.0], [1.0, 0.5]])
    result = answer(features, torch.tensor([2.0, 0.0]), 3)
    require(not close(result, [1, 4, 2]), "long rows are winning. Scale each to a norm of 1.")
    case = "five rows of features and the query [2, 0]"
    expect(result, [2, 4, 1], case, "Give the positions, with the most similar first.")
