"""Compare numbers, whatever holds them, and say how they differ."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import torch

from course.checks.describing import write_numbers

TOLERANCE = 1e-4


class Mistake(Exception):
    """What is wrong with an answer, in the learner's terms."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise Mistake(message)


def require_something(result: object) -> None:
    require(result is not None, "the function gave back None. Is a `return` missing?")


def as_array(value: Any) -> np.ndarray:
    """A number, an array, a tensor, or a list or tuple of any of them."""
    require_something(value)
    if isinstance(value, torch.Tensor):
        return value.detach().cpu().numpy()
    if isinstance(value, list | tuple):
        items = [as_array(item) for item in value]
        require(len({item.shape for item in items}) <= 1, "the result's parts differ in shape.")
        return np.array(items)
    array = np.asarray(value)
    is_numbers = array.dtype.kind in "biuf" or isinstance(value, Real)
    require(
        is_numbers, f"the result should be made of numbers, but it is a {type(value).__name__}."
    )
    return array


def as_numbers(value: Any) -> np.ndarray:
    return as_array(value).astype(float)


def as_positions(value: Any) -> list[int]:
    array = as_array(value)
    require(array.ndim == 1, f"positions should make one row, but these have shape {array.shape}.")
    is_whole = array.dtype.kind in "iu" or not array.size
    require(is_whole, f"positions must be integers, but these are {array.dtype}.")
    return array.tolist()


def as_parts(result: Any, count: int, message: str) -> Sequence:
    """The items of a pair or a list, which need not have one shape."""
    require_something(result)
    is_row = isinstance(result, list | tuple) or getattr(result, "ndim", 0) > 0
    require(is_row and len(result) == count, message)
    return result


def agreement(result: np.ndarray, expected: np.ndarray, tolerance: float) -> np.ndarray:
    # A float32 holds about seven digits, so large numbers need a margin that grows with them.
    # A count gets no such margin.
    relative = 1e-6 if expected.dtype.kind == "f" else 0
    return np.isclose(result, expected.astype(float), rtol=relative, atol=tolerance)


def symptom(result: np.ndarray, expected: np.ndarray) -> str:
    """What the wrong numbers themselves suggest, whatever the exercise."""
    if not np.isfinite(result).all():
        return " (`nan` and `inf` come from an overflow, a division by zero or the log of zero.)"
    if any(np.allclose(result, expected.round(places), rtol=0, atol=1e-7) for places in (2, 3)):
        return " (If you rounded the result, leave it unrounded.)"
    return ""


def close(result: Any, expected: Any, tolerance: float = TOLERANCE) -> bool:
    result, expected = as_numbers(result), as_array(expected)
    return result.shape == expected.shape and bool(agreement(result, expected, tolerance).all())


def rule_out(result: Any, wrong: Any, message: str, tolerance: float = TOLERANCE) -> None:
    """Recognise a common mistake by the result that it gives."""
    require(not close(result, wrong, tolerance), message)


def expect(
    result: Any, expected: Any, advice: str, tolerance: float = TOLERANCE, what: str = "the result"
) -> None:
    """Compare the shapes, then the values, and describe the first difference."""
    result, expected = as_numbers(result), as_array(expected)
    if result.shape != expected.shape:
        found = f"has shape {result.shape}" if result.ndim else "is a single number"
        wanted = f"have shape {expected.shape}" if expected.ndim else "be a single number"
        raise Mistake(f"{what} {found}, but should {wanted}. {advice}")
    if (agrees := agreement(result, expected, tolerance)).all():
        return
    advice += symptom(result, expected.astype(float))
    if expected.size > 12:
        place = np.argwhere(~agrees)[0].tolist()
        what, result, expected = f"at {place}, {what}", result[*place], expected[*place]
    raise Mistake(
        f"{what} is {write_numbers(result)}, but should be {write_numbers(expected)}. {advice}"
    )
