"""Checks for "Tensors and gradients"."""

from collections.abc import Callable

import torch
from torch import Tensor

from course.checks.comparing import as_numbers, as_parts, expect, require, rule_out
from course.checks.inputs import decimal, growing, numbers, up_to
from course.checks.methods import has_loop
from course.checks.trials import Trial


def check_centre_each(trial: Trial) -> None:
    advice = "Each picture needs one mean of its own, over its channels, height and width."
    trial.compare(torch.tensor([[[[1.0, 3.0]]], [[[10.0, 20.0]]]]), advice=advice)
    for size in growing(2):
        trial.compare(numbers(*up_to(size, 4, size, size)) + 3, advice=advice)
    trial.inputs.clear()  # no input is to blame for what follows
    require(not has_loop(trial.answer), "the values are right. Now get them with no loop.")


def from_formula(formula: str) -> Callable[[Tensor], Tensor]:
    """A function that can show the learner its formula, and that notices autograd."""

    def function(x: Tensor) -> Tensor:
        require(not x.requires_grad, "that uses autograd. Nudge the elements instead.")
        return eval(formula, {"x": x})

    function.__doc__ = f"lambda x: {formula}"
    return function


def check_numerical_gradient(trial: Trial) -> None:
    function = from_formula("x[0] * x[1] + x[2] ** 2")
    point = torch.tensor([1.0, 2.0, -3.0], dtype=torch.float64)
    message = "every slope is doubled. The run is 2 x 0.001."
    rule_out(trial.ask(function, point), [4, 2, -12], message, tolerance=0.01)
    advice = "Nudge one element at a time, by 0.001 each way, and start from `point` each time."
    trial.compare(function, point, advice=advice, tolerance=5e-3)
    # The last one bends so sharply that the size of the nudge shows in the slope.
    formulas = ["x.sum() ** 2", "(x * x.flip(0).sin()).sum()", "(900 * x.sum()).sin() / 900"]
    for size in growing(count=8):
        for formula in formulas:
            point = numbers(size).double() / 4
            trial.compare(from_formula(formula), point, advice=advice, tolerance=5e-3)


def check_recover_edit(trial: Trial) -> None:
    for shape, gain in [((2, 3), 0.5), ((4, 4, 3), -0.83), ((12, 9), 1.87)]:
        before = torch.randperm(torch.Size(shape).numel()).view(shape)
        before, offset = before / before.max(), decimal(0.1, 0.4) * (1 if gain < 1 else -1)
        result = trial.ask(before, gain * before + offset)
        pair = as_parts(result, 2, "return a pair: (gain, offset).")
        found = [as_numbers(value).squeeze() for value in pair]
        rule_out(found, [offset, gain], "that is (offset, gain). Give the gain first.", 0.01)
        advice = (
            "The loss should compare `gain * before + offset` with `after`. Clear the gradient at "
            "every step, and take enough steps."
        )
        expect(found, [gain, offset], advice, tolerance=0.01)
    trial.inputs.clear()
    message = "the numbers are right. Now find them by gradient descent, in a loop."
    require(has_loop(trial.answer), message)
