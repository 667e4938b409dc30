"""What the chapters need besides vislib: exercise checks, diagrams and the test budget."""

from course import budget
from course.claims import claim, expect_learning
from course.exercises import check
from course.results import recorded
from course.source import show_source

__all__ = ["budget", "check", "claim", "expect_learning", "recorded", "show_source"]
