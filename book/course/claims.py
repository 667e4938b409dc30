"""Checks by which a chapter holds its own prose to its results.

A result that differs never stops a reader's chapter, since another processor rounds differently.
But `tasks.py store` refuses such a run, so the book's own pages agree with their text.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import SupportsFloat

from course import budget
from vislib.practice import practice_chosen
from vislib.training import Epoch

DIFFERS = "This run differs"


@dataclass(frozen=True)
class Comparison:
    """True or false, as `value > limit` would be, but it can also say what was compared."""

    holds: bool
    description: str

    def __bool__(self) -> bool:
        return self.holds


def _compare(holds: bool, value: float, relation: str, *limits: float) -> Comparison:
    # Three digits, or as many as it takes for the value not to look like its limit.
    digits = next(
        (n for n in range(3, 17) if all(f"{value:.{n}g}" != f"{one:.{n}g}" for one in limits)), 3
    )
    shown = " and ".join(f"{limit:.{digits}g}" for limit in limits)
    verb = "is" if holds else "is not"
    return Comparison(holds, f"{value:.{digits}g} {verb} {relation} {shown}")


def above(value: SupportsFloat, limit: SupportsFloat) -> Comparison:
    return _compare(float(value) > float(limit), float(value), "above", float(limit))


def below(value: SupportsFloat, limit: SupportsFloat) -> Comparison:
    return _compare(float(value) < float(limit), float(value), "below", float(limit))


def between(value: SupportsFloat, low: SupportsFloat, high: SupportsFloat) -> Comparison:
    holds = float(low) < float(value) < float(high)
    return _compare(holds, float(value), "between", float(low), float(high))


def equal(value: object, expected: object) -> Comparison:
    holds = bool(value == expected)
    return Comparison(holds, "" if holds else f"{value} is not {expected}")


def claim(statement: str, holds: object) -> None:
    """Say whether a statement about the real data, trained in full, holds in this run.

    Make `holds` with `above`, `below`, `between` or `equal`, so that the reader sees the numbers.
    """
    detail = f" ({holds.description})" if isinstance(holds, Comparison) else ""
    detail = detail.removesuffix(" ()")
    if practice_chosen() or budget.is_small():
        print(f"Not checked, as this is not a full run on the real data: {statement}.")
    elif holds:
        print(f"Checked: {statement}{detail}.")
    else:
        print(f"{DIFFERS} from the text, which says that {statement}{detail}.")


def expect_learning(history: Sequence[Epoch]) -> None:
    """The training loss must fall on any data and any budget, so the tests insist on it."""
    if not (fell := below(history[-1].loss, history[0].loss)):
        message = f"{DIFFERS} from the text, in which the loss falls ({fell.description})."
        if budget.is_small():
            raise AssertionError(message)
        print(message)
