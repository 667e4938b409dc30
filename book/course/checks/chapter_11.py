"""Checks for "Residual networks"."""

import itertools
from copy import deepcopy
from typing import Any

import torch
from torch import Tensor, nn

from course.checks.comparing import close, expect, require, require_something, rule_out
from course.checks.inputs import numbers
from course.checks.trials import Trial
from vislib.models.resnet import BasicBlock


def require_module(result: Any) -> None:
    require_something(result)
    require(isinstance(result, nn.Module), f"that makes a {type(result).__name__}, not a module.")


def gradient_of(output: Tensor, source: Tensor, weights: Tensor) -> Tensor:
    """The gradient of a weighted sum, since batch norm makes that of a plain sum zero."""
    if not (output.requires_grad and source.requires_grad):
        return torch.zeros_like(source)
    total = (output * weights).sum()
    return torch.autograd.grad(total, source, retain_graph=True, materialize_grads=True)[0]


def check_Residual(trial: Trial) -> None:
    scaling = nn.Linear(2, 2, bias=False)
    scaling.weight.data = -3 * torch.eye(2)
    output = trial.call(trial.ask(scaling), features=torch.tensor([[1.0, -2.0]]))
    rule_out(output, [[0, 6]], "that is the branch alone. Add the input to it.")
    advice = "Add the input and the branch's output, and apply ReLU last."
    expect(output, [[0, 4]], f"This branch multiplies by -3. {advice}")
    first, calls = trial.ask(scaling), []
    trial.answer(nn.Linear(2, 2))
    scaling.register_forward_hook(lambda *_: calls.append(True))
    output = trial.call(first, features=torch.tensor([[1.0, -2.0]]))
    require(close(output, [[0, 4]]), "making a second module changed the first. Use `self`.")
    require(len(calls) < 2, "run the branch only once. With dropout in it, two runs would differ.")
    features = torch.ones(1, 2)
    trial.ask(nn.Identity())(features)
    message = "`features` was changed. A branch may hand back its input, so add with `+`, not `+=`."
    require(features.eq(1).all(), message)
    for branch, shape in [
        (nn.Identity(), (1, 8)),
        (nn.Linear(3, 3), (4, 3)),
        (nn.Sequential(nn.Conv2d(2, 2, 1), nn.BatchNorm2d(2)), (2, 2, 2, 3)),
        (BasicBlock(4, 4).branch, (3, 4, 6, 5)),
    ]:
        solution, block = trial.solve(deepcopy(branch)), trial.ask(branch)
        require_module(block)
        features, weights = 3 * numbers(*shape).requires_grad_(), numbers(*shape)
        output, expected = trial.call(block, features=features), solution(features)
        expect(output, expected, advice)
        own, wanted = list(block.parameters()), list(solution.parameters())
        message = "keep `branch` itself as an attribute, so that it trains, and add no weights."
        require(set(own) == set(branch.parameters()), message)
        for source, twin in zip([features, *own], [features, *wanted], strict=True):
            found, right = (
                gradient_of(output, source, weights),
                gradient_of(expected, twin, weights),
            )
            message = "The output is right, but gradients must pass back through both paths."
            expect(found, right, message, tolerance=1e-2, what="a gradient")


def only_layer(module: nn.Module, kind: type[nn.Module]) -> Any:
    layers = [layer for layer in module.modules() if isinstance(layer, kind)]
    message = f"the shortcut should have one nn.{kind.__name__}, but it has {len(layers)}."
    require(len(layers) == 1, message)
    return layers[0]


def check_make_shortcut(trial: Trial) -> None:
    first, second = trial.ask(2, 3, 2), trial.ask(2, 3, 2)
    require_module(first)
    shared = set(first.parameters()) & set(second.parameters())
    require(not shared, "two shortcuts share their weights. Make new layers in every call.")
    channels = [(2, 2), (2, 3), (3, 2), (5, 5), (4, 8)]
    for (inputs, outputs), stride in itertools.product(channels, [1, 2, 3]):
        for height, width in [(stride, 2 * stride), (7, 5)]:
            shortcut = trial.ask(inputs, outputs, stride)
            require_module(shortcut)
            features = numbers(3, inputs, height, width).requires_grad_()
            output = trial.call(shortcut, features=features)
            if inputs == outputs and stride == 1:
                expect(output, features, "With equal shapes, the shortcut should change nothing.")
                continue
            solution = trial.solve(inputs, outputs, stride)
            advice = "It must match the branch's, in which an odd side rounds up."
            expect(output.shape, solution(features).shape, advice, what="the output's shape")
            # In evaluation mode, batch norm does not pass one pixel's gradient on to the others.
            slopes = gradient_of(
                deepcopy(shortcut).eval()(features), features, numbers(*output.shape)
            )
            require(slopes.any(dim=1).all(), "that skips some pixels. Average every block.")
            weight, wanted = (only_layer(one, nn.Conv2d).weight for one in (shortcut, solution))
            expect(weight.shape, wanted.shape, "Make it 1 x 1.", what="the shape of the weight")
            learns = only_layer(shortcut, nn.BatchNorm2d).affine
            require(learns, "batch norm should keep its scale and its bias, so that it can learn.")
            wanted.data = weight.data  # with the same weights, the two should agree
            advice = "Average each block, convolve, apply batch norm, and do nothing else."
            expect(output, solution(features), advice, tolerance=1e-3, what="the output")


def check_start_as_identity(trial: Trial) -> None:
    trial.may_change_modules = True
    for inputs, outputs, stride in [(4, 4, 1), (2, 6, 2), (3, 5, 1)]:
        block = BasicBlock(inputs, outputs, stride)
        expected = deepcopy(block)
        trial.ask(block)
        training = all(layer.training for layer in block.modules())
        require(training, "the block was left in evaluation mode. Change only one tensor.")
        state = deepcopy(block.state_dict())  # before a pass moves the running averages
        output = block.branch(numbers(2, inputs, 5, 5))
        advice = "Change `block.branch` itself. Which tensor multiplies all that it puts out?"
        expect(output, torch.zeros_like(output), advice, 0, what="the branch's output")
        slopes = gradient_of(output, block.branch.get_parameter("2.weight"), numbers(*output.shape))
        message = "the output is right, but the last scale gets no gradient, so it cannot learn."
        require(slopes.any(), f"{message} Leave the earlier layers as they are.")
        trial.solve(expected)
        for name, wanted in expected.state_dict().items():
            require(state[name].equal(wanted), f"{name} was changed. Set only one tensor to zero.")
        for name, parameter in block.named_parameters():
            require(parameter.requires_grad, f"{name} takes no gradient, so it cannot learn.")
