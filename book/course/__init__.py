"""What the chapters need besides vislib: exercise checks, diagrams, sliders and the test budget."""

from course import budget
from course.claims import above, below, between, claim, equal, expect_learning
from course.exercises import check
from course.failures import fails_with
from course.gallery import show_data
from course.results import recorded
from course.sliders import slider
from course.source import show_source

__all__ = [
    "above",
    "below",
    "between",
    "budget",
    "check",
    "claim",
    "equal",
    "expect_learning",
    "fails_with",
    "recorded",
    "show_data",
    "show_source",
    "slider",
]
