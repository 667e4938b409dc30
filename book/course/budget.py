"""How much work a chapter does. A reader's run is the full one, and these change nothing.

The tests set VISLIB_BUDGET=small, and the same cells then finish in seconds.
"""

import os
import sys

from vislib.datasets import ImageSet, Splits
from vislib.practice import practice_chosen


def is_small() -> bool:
    return os.environ.get("VISLIB_BUDGET") == "small"


def epochs(full: int) -> int:
    return min(full, 2) if is_small() else full


def seeds(full: int) -> range:
    return range(min(full, 2) if is_small() else full)


def pictures(full: Splits) -> Splits:
    if not is_small():
        return full
    return Splits(*(split.subset(slice(n)) for split, n in zip(full, (640, 200, 200), strict=True)))


def photos(full: ImageSet) -> ImageSet:
    """Photos come class by class, so a small budget takes them at even steps."""
    return full.subset(slice(None, None, max(1, len(full) // 24))) if is_small() else full


def download() -> bool:
    """Whether to fetch pretrained weights. The tests, and readers with no network, do without."""
    if is_small() or practice_chosen():
        print("PRACTICE WEIGHTS: random, not pretrained.", file=sys.stderr)
        return False
    return True
