"""See how an answer works, for the few exercises that say how it must."""

import dis
import inspect
from collections.abc import Callable
from types import CodeType
from typing import Any

from torch.overrides import TorchFunctionMode

from course.checks.comparing import require


class Forbidding(TorchFunctionMode):
    """In this context, it is a mistake to call a PyTorch function named with one of the words."""

    def __init__(self, words: list[str], message: str) -> None:
        super().__init__()
        self.words, self.message = words, message

    def __torch_function__(
        self, function: Callable, types: Any, args: tuple = (), kwargs: dict | None = None
    ) -> Any:
        name = getattr(function, "__name__", "")
        require(not any(word in name for word in self.words), self.message)
        return function(*args, **kwargs or {})


def by_arithmetic() -> Forbidding:
    """A new layer gives itself away by drawing its weights."""
    return Forbidding(["uniform_"], "that builds the layers. Count by arithmetic alone.")


def from_scratch(*words: str) -> Forbidding:
    """For an exercise that rebuilds a part of PyTorch."""
    return Forbidding(list(words), "that calls PyTorch's version. Write your own, with arithmetic.")


def has_loop(function: Callable) -> bool:
    """Whether there is a loop in the function, or in one of the learner's own that it names."""
    function = inspect.unwrap(function)
    codes = [function.__code__]
    for code in codes:  # the list grows as more are found
        if any(step.opname == "JUMP_BACKWARD" for step in dis.get_instructions(code)):
            return True
        named = [function.__globals__.get(name) for name in code.co_names]
        helpers = [one for one in named if inspect.isfunction(one)]
        found = [one.__code__ for one in helpers if one.__globals__ is function.__globals__]
        found += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        codes += [one for one in found if one not in codes]
    return False
