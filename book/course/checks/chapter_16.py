"""Checks for "Looking inside, and shipping"."""

from collections.abc import Callable

import torch
from torch import Tensor

from course.checks import close, expect, require


def check_occlusion_map(answer: Callable) -> None:
    def model(batch: Tensor) -> Tensor:
        total = batch.sum(dim=(1, 2, 3))
        return torch.stack([-total, total], dim=1)

    wanted = torch.tensor([[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])
    picture = wanted.repeat_interleave(2, dim=0).repeat_interleave(2, dim=1)[None] / 4
    inputs = picture.clone()
    result = answer(model, inputs, 1, 2)
    require(close(inputs, picture), "the picture was changed. Cover a fresh clone each time.")
    case = "a model that adds up the pixels, and 2 x 3 patches"
    expect(result, wanted, case, "A fall is the whole picture's logit minus the covered one's.")


def check_calibration_error(answer: Callable) -> None:
    confidence, right = torch.tensor([0.9, 0.45, 1.0, 0.95]), torch.tensor([0.0, 1.0, 1.0, 1.0])
    result = answer(confidence, right, 5)
    require(not close(result, 0.075), "the two bins' gaps cancelled. Take absolute values.")
    case = "the confidences [0.9, 0.45, 1, 0.95], with the first answer wrong, in 5 bins"
    expect(result, 0.35, case, "Average within each bin first, and weight it by its size.")


def check_strangeness(answer: Callable) -> None:
    known = torch.tensor([[0.0, 0.0], [10.0, 0.0], [50.0, 50.0]])
    result = answer(known, torch.tensor([[3.0, 4.0], [10.0, 1.0]]))
    advice = "Give one distance for each new photo, to the known photo nearest to it."
    expect(result, [5, 1], "three known photos and two new ones", advice, tolerance=1e-3)
