"""Checks for "Features and convolution"."""

import random

import numpy as np

from course.checks.comparing import as_numbers, expect, require, rule_out
from course.checks.inputs import growing, numbers, pixels, up_to
from course.checks.solutions import convolve
from course.checks.trials import Trial


def check_output_size(trial: Trial) -> None:
    trial.compare(6, 3, 0, 1, advice="Count the kernel's first position as well as its moves.")
    trial.compare(6, 5, 2, 1, advice="The padding is added at both ends.")
    advice = "Divide the moves by the stride and round down, then add one."
    for side in growing(1, 300, count=100):
        padding, stride = random.randint(0, 4), random.randint(1, 5)
        kernel_size = random.randint(1, min(side + 2 * padding, 11))
        trial.compare(side, kernel_size, padding, stride, advice=advice)


def check_shift_kernel(trial: Trial) -> None:
    kernel = as_numbers(trial.ask())
    require(kernel.shape == (3, 3), f"the kernel has shape {kernel.shape}, not (3, 3).")
    dot = np.pad([[1.0]], 1)  # every weight shows in what a kernel does to a dot
    moved = convolve(np.pad(dot, 1), kernel)
    message = "that moves the picture left. A kernel says where each value comes from."
    rule_out(moved, np.roll(dot, -1, axis=1), message)
    advice = "Each output pixel should copy just one neighbour: the one on its left."
    what = "for a dot in the middle of a 3 x 3 picture, the output"
    expect(moved, np.roll(dot, 1, axis=1), advice, what=what)


def check_convolve_colour(trial: Trial) -> None:
    advice = "Convolve each channel with its own table, then add the three maps."
    for size in growing(count=20):
        height, width = up_to(size, size)
        image, kernel = numbers(3, height + 2, width + 2), numbers(3, 3, 3)
        trial.compare(image.double().numpy(), kernel.double().numpy(), advice=advice)
    advice = "This picture is made of bytes, but its feature map needs floats."
    trial.compare(pixels(3, 3, 4), numbers(3, 3, 3).double().numpy(), advice=advice, tolerance=1e-2)
