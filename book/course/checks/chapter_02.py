"""Checks for "Changing images"."""

import itertools
import math
import random

from course.checks.chapter_01 import expect_bytes, expect_rounded
from course.checks.comparing import as_array, require, rule_out
from course.checks.inputs import byte_array, growing, pixels, up_to
from course.checks.trials import Trial


def check_central_square(trial: Trial) -> None:
    shapes = sorted(itertools.product(range(1, 9), repeat=2), key=math.prod)
    for height, width in [*shapes, (40, 61), (75, 32), (300, 451)]:
        advice = "Cut the same amount from both ends of the longer side."
        if (height - width) % 2:
            advice += " The odd one comes off the bottom, or the right."
        trial.compare(pixels(height, width, 3), advice=advice)


def check_halve(trial: Trial) -> None:
    dark = byte_array([[0, 4, 1, 1], [8, 0, 1, 2]])
    rule_out(trial.ask(dark), [[0, 1]], "that keeps one pixel of each block. Average all four.")
    advice = "Average each 2 x 2 block, as floats from 0 to 255."
    trial.compare(dark, advice=advice)
    trial.compare(byte_array([[200, 200], [200, 200]]), advice="Bytes wrap around at 256.")
    trial.compare(byte_array([[0, 1], [1, 1]]) / 2, advice="A dark picture should stay dark.")
    for size in growing(1, 20):
        grey = pixels(*(2 * side for side in up_to(size, size)))
        for picture in (grey, grey / 4):  # halving twice gives it floats
            dtype = as_array(trial.compare(picture, advice=advice)).dtype
            require(dtype.kind == "f", f"the result is {dtype}. Return floats.")


def check_stretch(trial: Trial) -> None:
    pictures = [[[100, 110, 150]], [[7, 8]], [[0, 10, 70]], [[185, 195, 255]], [[0, 90, 255]]]
    greys = [byte_array(picture) for picture in [*pictures, [[70, 70]], [[0]], [[255], [255]]]]
    for size in growing(2, 40):
        darkest, brightest = sorted(random.sample(range(256), 2))
        greys.append(pixels(*up_to(size, size), darkest=darkest, brightest=brightest))
    greys.append(pixels(30, 40, darkest=100, brightest=120))
    greys[-1][3, 4], greys[-1][5, 6] = 20, 200  # a single pixel can set each end
    for grey in greys:
        result, expected = trial.ask(grey), trial.solve(grey)
        if spread := grey.max() - grey.min():
            advice = "Subtract the darkest value, scale in floating point, and round."
            expect_rounded(result, expected, (grey - grey.min()) / spread * 255, advice)
        else:
            expect_bytes(result, expected, "A flat picture has no range. Return it as it is.")
