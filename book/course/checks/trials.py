"""Give the learner's answer and the book's solution the same input, and remember what it was."""

import inspect
import itertools
import random
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import nn

from course.checks.comparing import TOLERANCE, Mistake, as_numbers, close, expect, require
from course.checks.describing import describe
from course.checks.solutions import define, solution_code
from vislib.devices import seeded


def copy_of(value: Any) -> Any:
    """Numbers are copied. A model or a loader is passed as it is, for its check to examine."""
    if isinstance(value, list):
        return [copy_of(item) for item in value]
    if isinstance(value, torch.Tensor):
        return value.clone()
    return value.copy() if isinstance(value, np.ndarray) else value


def unchanged(copy: Any, original: Any) -> bool:
    if type(copy) is not type(original):
        return False
    if isinstance(original, list):
        return len(copy) == len(original) and all(map(unchanged, copy, original))
    if isinstance(original, torch.Tensor | np.ndarray):
        return close(copy, original, 1e-6)  # a nudge that is undone may leave a rounding error
    return copy == original


def watch_module(name: str, module: nn.Module) -> Callable[[], None]:
    """Note how a module is now, and return a function that requires it to have stayed so."""

    def learning() -> list[str]:
        return [key for key, parameter in module.named_parameters() if parameter.requires_grad]

    before = {key: tensor.clone() for key, tensor in module.state_dict().items()}
    learners = learning()
    evaluating = [layer for layer in module.modules() if not layer.training]

    def require_as_it_was() -> None:
        now = module.state_dict()
        require(now.keys() == before.keys(), f"`{name}` lost or gained a layer. Leave it as it is.")
        for key, tensor in before.items():
            message = f"`{name}` was changed ({key} differs). Leave its weights as they are."
            require(tensor.is_meta or now[key].equal(tensor), message)
        require(learning() == learners, f"`{name}` was left frozen, so it could learn no more.")
        message = f"`{name}` came in evaluation mode, and was left in training mode."
        require(not any(layer.training for layer in evaluating), message)

    return require_as_it_was


class Trial:
    """One learner's answer to one exercise."""

    def __init__(self, answer: Callable) -> None:
        self.answer, self.name = answer, answer.__name__
        self.inputs: dict[str, Any] = {}
        self.may_change_modules = False  # true for an exercise whose task is to change one

    @cached_property
    def solution(self) -> Callable:
        return define(self.name, solution_code(self.name))

    def ask(self, *arguments: Any) -> Any:
        """What the answer gives."""
        # The spare names are for an answer that takes too few arguments.
        spare = (f"argument {number}" for number in itertools.count(1))
        names = itertools.chain(inspect.signature(self.answer).parameters, spare)
        self.inputs = {}
        return self.call(self.answer, **dict(zip(names, arguments, strict=False)))

    def call(self, function: Callable, /, **arguments: Any) -> Any:
        """Run the answer, or a module that it made, and see that it leaves its arguments alone."""
        self.inputs |= arguments
        copies = [copy_of(value) for value in arguments.values()]
        watches = [
            watch_module(name, value)
            for name, value in arguments.items()
            if isinstance(value, nn.Module) and not self.may_change_modules
        ]
        # With a seed of its own, an answer that draws or seeds cannot alter the inputs to come.
        with seeded(random.getrandbits(32), torch.device("cpu")):
            result = function(*copies)
        require(torch.is_grad_enabled(), "autograd was left off. Use `with torch.no_grad():`.")
        for (name, original), copy in zip(arguments.items(), copies, strict=True):
            message = (
                f"`{name}` was changed, and the caller may still need it. Work on a copy, or avoid "
                "steps that work in place, such as `+=`, `.sort()` and assigning to a slice."
            )
            require(unchanged(copy, original), message)
        for require_as_it_was in watches:
            require_as_it_was()
        return result

    def solve(self, *arguments: Any) -> Any:
        """What the solution gives."""
        return self.solution(*map(copy_of, arguments))

    def compare(self, *arguments: Any, advice: str, tolerance: float = TOLERANCE) -> Any:
        """Require that the two agree, and return what the answer gave."""
        result = self.ask(*arguments)
        first = as_numbers(result)
        try:
            expect(first, self.solve(*arguments), advice, tolerance)
        except Mistake as mistake:
            if np.array_equal(first, as_numbers(self.ask(*arguments)), equal_nan=True):
                raise
            clue = "A second call gave another result. Is something random, or kept between calls?"
            raise Mistake(f"{mistake}\n{clue}") from None
        return result

    def latest_input(self) -> str:
        lines = [f"\n    {name} = {describe(value)}" for name, value in self.inputs.items()]
        return "".join(["\nThe input was:", *lines]) if lines else ""
