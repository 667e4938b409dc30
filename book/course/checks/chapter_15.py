"""Checks for "Transfer and distillation"."""

import random
from collections import defaultdict
from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision.models import resnet18, resnet50
from torchvision.ops import SqueezeExcitation

from course.checks.comparing import as_positions, expect, require, require_something, rule_out
from course.checks.inputs import growing, numbers
from course.checks.trials import Trial
from vislib.models.resnet import BasicBlock


def check_freeze(trial: Trial) -> None:
    def require_as_before(message: str) -> None:
        now = module.state_dict()
        for name, value in before.items():
            if value.is_floating_point():  # batch norm's count of batches does no harm
                require(name in now and now[name].equal(value), f"{message} ({name} differs).")

    trial.may_change_modules = True
    partly_frozen = nn.Sequential(nn.Linear(2, 2).requires_grad_(False), nn.Linear(2, 2))
    for module, shape in [
        (nn.Linear(2, 2), (4, 2)),
        (nn.Sequential(nn.Conv2d(2, 2, 1), nn.BatchNorm2d(2)), (4, 2, 3, 3)),
        (nn.BatchNorm2d(2), (4, 2, 3, 3)),
        (nn.Sequential(partly_frozen, nn.BatchNorm1d(2)), (4, 2)),
        (nn.Sequential(BasicBlock(2, 2), BasicBlock(2, 4, 2)), (4, 2, 6, 6)),
    ]:
        module(numbers(*shape) + 2)  # so that batch norm has averages to lose
        before = deepcopy(module.state_dict())
        trial.ask(module)
        require_as_before("freezing should keep what the module has learned")
        for name, parameter in module.named_parameters():
            message = f"its {name} still takes gradients, so an optimiser would move it."
            require(not parameter.requires_grad, message)
        module(numbers(*shape) + 5)
        require_as_before("passing photos through still changes batch norm")


def rates_by_parameter(groups: list[dict]) -> dict[Tensor, list[float]]:
    require_something(groups)
    message = 'return a list of dictionaries, each with "params" and "lr".'
    require(isinstance(groups, list | tuple), message)
    rates = defaultdict(list)
    for group in groups:
        require(isinstance(group, dict) and {"params", "lr"} <= group.keys(), message)
        held = group["params"]
        require(not isinstance(held, set), "an optimiser refuses a set of parameters. Use a list.")
        for item in [held] if isinstance(held, Tensor) else held:
            parameter = item[1] if isinstance(item, tuple) else item  # it may come with its name
            require(
                isinstance(parameter, Tensor), '"params" should hold the parameters themselves.'
            )
            rates[parameter].append(group["lr"])
    return rates


def check_two_rates(trial: Trial) -> None:
    with torch.device("meta"):  # real ResNets, whose weights take no memory and no time
        small, attentive, deep = resnet18(), resnet18(), resnet50()
        attentive.layer1[0].attention = SqueezeExcitation(64, 4)  # its layers are fc1 and fc2
    for model, rate in [(small, 0.5), (small, 0.003), (deep, 0.02), (attentive, 0.1)]:
        found = rates_by_parameter(trial.ask(model, rate))
        require(model.training, "`model` was left in evaluation mode, but is about to be trained.")
        expected = rates_by_parameter(trial.solve(model, rate))
        for name, parameter in model.named_parameters():
            rates = found[parameter]
            require(
                len(rates) == 1, f"{name} is in {len(rates)} groups. It must be in exactly one."
            )
            advice = "Only `model.fc` gets the full rate. Everything else gets a tenth."
            if ".fc" in name:
                advice += ' In some ResNets, other layers have "fc" in their names too.'
            expect(rates[0], expected[parameter][0], advice, 1e-9, what=f"the rate of {name}")


def check_most_similar(trial: Trial) -> None:
    def compare(features: Tensor, query: Tensor, count: int, advice: str) -> None:
        positions = as_positions(trial.ask(features, query, count))
        expect(positions, trial.solve(features, query, count), advice)

    features = torch.tensor([[0.0, 1.0], [9.0, 9.0], [0.1, 0.0], [-1.0, 0.0], [1.0, 0.5]])
    query = torch.tensor([2.0, 0.0])
    message = "long rows are winning. Scale each to a norm of 1."
    rule_out(trial.ask(features, query, 2), [1, 4], message)
    advice = "Give `count` positions, with the highest cosine similarity first."
    compare(features, query, 3, advice)
    compare(features, query, 5, "A row that points the opposite way is the least similar.")
    compare(features, features[4], 2, "A row that equals the query is the most similar.")
    for scale in (0.01, 1000):
        compare(scale * features, query, 3, "The lengths of the rows should make no difference.")
    for rows in growing(2, 40, count=40):
        width = random.randint(2, 2 + rows // 2)
        features, query = numbers(rows, width), numbers(width)
        similarities = functional.cosine_similarity(features, query[None])
        if similarities.sort().values.diff().min() > 1e-4:  # a tie could go either way
            compare(features, query, random.randint(1, rows), advice)
