"""What the assignments' check cells share. Students get this file, so it holds no answer."""

import copy
import dis
from collections.abc import Callable, Iterator, Mapping
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
import torch

READY_MADE = {"cv2", "scipy", "skimage", "sklearn", "torch", "torchvision"}


def run_now(check: Callable[[], None]) -> None:
    """Run a check where it is defined. As a function, it overwrites none of a notebook's names."""
    check()
    print("Passed.")


def instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from instructions(inner)


def packages_used(function: Any, seen: set[Any]) -> Iterator[str]:
    """The packages that a function names, itself or through the notebook's other functions."""
    if not isinstance(function, FunctionType) or function in seen:
        return
    seen.add(function)
    for step in instructions(function.__code__):
        if step.opname == "IMPORT_NAME":
            yield step.argval.split(".")[0]
        elif step.opname == "LOAD_GLOBAL":
            value = function.__globals__.get(step.argval)
            if isinstance(value, ModuleType):
                yield value.__name__.split(".")[0]
            elif getattr(value, "__globals__", None) is function.__globals__:
                yield from packages_used(value, seen)
            else:
                yield str(getattr(value, "__module__", "")).split(".")[0]


def numpy_only(function: Callable) -> None:
    borrowed = sorted(READY_MADE.intersection(packages_used(function, set())))
    assert not borrowed, f"{function.__name__} uses {borrowed[0]}. Write it with NumPy alone."


def expect_close(found: Any, expected: Any, what: str, tolerance: float = 1e-4) -> None:
    """Compare numbers or arrays. An expected tuple or dictionary is compared part by part."""
    assert found is not None, f"{what} is None. Is a `return` missing?"
    if isinstance(expected, Mapping):
        has_keys = isinstance(found, Mapping) and set(found) == set(expected)
        assert has_keys, f"{what} should be a dictionary with the keys {list(expected)}."
        for key, part in expected.items():
            expect_close(found[key], part, f"{key!r} in {what}", tolerance)
    elif isinstance(expected, tuple):
        has_parts = isinstance(found, tuple | list) and len(found) == len(expected)
        assert has_parts, f"{what} should be {len(expected)} things, with commas between them."
        for index, part in enumerate(expected):
            expect_close(found[index], part, f"part {index + 1} of {what}", tolerance)
    else:
        expect_same_array(as_array(found), as_array(expected), what, tolerance)


def as_array(values: Any) -> np.ndarray:
    return np.asarray(values.detach() if isinstance(values, torch.Tensor) else values, dtype=float)


def expect_same_array(found: np.ndarray, expected: np.ndarray, what: str, tolerance: float) -> None:
    assert found.shape == expected.shape, f"{what} has shape {found.shape}, not {expected.shape}."
    close = np.isclose(found, expected, rtol=tolerance, atol=tolerance, equal_nan=True)
    if len(wrong := np.argwhere(~close)):
        first = tuple(wrong[0].tolist())
        place = f" at {list(first)}" if first else ""
        raise AssertionError(
            f"{what} is {found[first]:.6g}{place}, where {expected[first]:.6g} was expected "
            f"(wrong values: {len(wrong)} of {expected.size})."
        )


def describe(argument: Any) -> str:
    if isinstance(argument, np.ndarray):
        return f"array of shape {argument.shape}" if argument.size > 9 else str(argument.tolist())
    return repr(argument) if isinstance(argument, int | float) else "..."


def attempt(function: Callable, *arguments: Any) -> Any:
    """Call an answer, which must be written with NumPy alone and leave its arrays as they were."""
    numpy_only(function)
    copies = copy.deepcopy(arguments)
    result = function(*copies)
    for number, (after, before) in enumerate(zip(copies, arguments, strict=True), start=1):
        if isinstance(before, np.ndarray | dict):
            what = f"{function.__name__} must not change its argument {number}. Afterwards it"
            expect_close(after, before, what, tolerance=1e-9)
    return result


def expect(function: Callable, *arguments: Any, gives: Any, tolerance: float = 1e-4) -> None:
    call = f"{function.__name__}({', '.join(map(describe, arguments))})"
    expect_close(attempt(function, *arguments), gives, call, tolerance)


def autograd(function: Callable, *arrays: np.ndarray, upstream: Any = 1.0) -> tuple[Any, ...]:
    """PyTorch's gradient for each array, given the gradient for the output of `function`."""
    tensors = [torch.tensor(array, dtype=torch.float64, requires_grad=True) for array in arrays]
    gradients = torch.autograd.grad(function(*tensors), tensors, torch.tensor(as_array(upstream)))
    return tuple(gradient.numpy() for gradient in gradients)
