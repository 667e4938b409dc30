"""Checks for "Weather from a folder"."""

from collections.abc import Callable

import numpy as np
import torch

from course.checks import close, expect, require


def check_count_leaked(answer: Callable) -> None:
    groups, is_test = torch.tensor([7, 7, 7, 7, 2, 2, 5, 9]), torch.tensor([1, 0, 0, 0, 1, 1, 1, 0])
    result = answer(groups, is_test.bool())
    require(not close(result, 3), "that counts the training photos. Count the test photos.")
    case = f"the groups {groups.tolist()} with the test mask {is_test.tolist()}"
    expect(result, 1, case, "Two copies that are both in the test are not a leak.")
    expect(answer(groups, groups == 7), 0, "a split that keeps groups together", "Nothing leaks.")


def check_normalised_weight(answer: Callable) -> None:
    direction = torch.tensor([[3.0, 4.0], [0.0, 2.0]]).view(2, 1, 1, 2)
    result = answer(direction, torch.tensor([10.0, 1.0]))
    case = "the kernels [3, 4] and [0, 2] with lengths 10 and 1"
    wanted = torch.tensor([[6.0, 8.0], [0.0, 1.0]]).view(2, 1, 1, 2)
    expect(result, wanted, case, "Divide each kernel by its own norm.")
    result = answer(torch.ones(1, 4, 2, 2), torch.tensor([4.0]))
    expect(result, torch.ones(1, 4, 2, 2), "a kernel of 4 channels", "Its norm covers them all.")


def check_bootstrap_interval(answer: Callable) -> None:
    for right, wrong, wanted in [(80, 20, [0.72, 0.875]), (1200, 400, [0.729, 0.771])]:
        result = answer(np.array([1] * right + [0] * wrong))
        advice = "Take each test set's own mean, and then percentiles of those means."
        expect(result, wanted, f"{right} right and {wrong} wrong", advice, tolerance=0.0151)
