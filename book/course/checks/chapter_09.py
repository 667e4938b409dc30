"""Checks for "Reading a photo of handwriting"."""

import random

from course.checks.comparing import as_parts, expect, rule_out
from course.checks.describing import describe
from course.checks.inputs import byte_array, growing, pixels, up_to
from course.checks.trials import Trial

# On these shades, the threshold moves in every one of the twenty rounds, and then stays put.
SLOW_TO_SETTLE = [
    2, 3, 3, 3, 4, 4, 5, 6, 8, 9, 9, 11, 11, 13, 16, 19, 25, 25, 28, 28, 33, 35, 37, 42, 48, 53, 56,
    60, 62, 64, 65, 67, 69, 70, 72, 74, 76, 78, 80, 82, 86, 88, 92, 94, 96, 104, 146, 148, 163, 193,
    197, 221,
]  # fmt: skip


def check_choose_threshold(trial: Trial) -> None:
    grey = byte_array([[0, 10, 150, 180] + [200] * 6])
    result = trial.ask(grey)
    rule_out(result, grey.mean(), "that is the mean, which is only the starting point.")
    rule_out(result, 125.24, "that is right after one round. Keep repeating it.", tolerance=0.01)
    advice = "Start from the mean, and go halfway between the two groups' means, with no rounding."
    expect(result, trial.solve(grey), advice, tolerance=1e-3)
    tie = "A pixel that equals the threshold belongs with the darker ones."
    trial.compare(byte_array([[0, 100, 200]]), advice=tie)
    for size in growing(2, 30):
        grey = pixels(*up_to(size, size), brightest=random.choice([60, 255]))
        if grey.min() < grey.max():
            trial.compare(grey, advice=advice, tolerance=1e-3)
    advice = "This picture needs all twenty rounds."
    trial.compare(byte_array([SLOW_TO_SETTLE]), advice=advice, tolerance=1e-3)


def check_centre_of_mass(trial: Trial) -> None:
    ink = byte_array([[0, 0, 0, 30], [0, 0, 0, 0], [0, 10, 0, 0]])
    rule_out(trial.ask(ink), [2.5, 0.5], "that is (column, row). Give the row first.")
    advice = "Weight each position by its ink, and divide by all the ink."
    trial.compare(ink, advice=advice)
    trial.compare(8 * ink, advice="Sums and products of bytes wrap around at 256. Use floats.")
    for shape in [*(up_to(size, size) for size in growing(2, 30)), [2, 300], [300, 2]]:
        ink = pixels(*shape, darkest=1)
        for picture in (ink, ink / 256):
            trial.compare(picture, advice=advice, tolerance=1e-3)


def check_reading_order(trial: Trial) -> None:
    def compare(centres: list, height: int, advice: str) -> None:
        result, expected = trial.ask(centres, height), trial.solve(centres, height)
        message = f"the result is {describe(result)}, but should be {expected}. {advice}"
        lines = as_parts(result, len(expected), message)
        for number, (found, line) in enumerate(zip(lines, expected, strict=True), start=1):
            order = "Take the lines from top to bottom, and sort each from left to right."
            expect(as_parts(found, len(line), message), line, order, what=f"line {number}")

    advice = "A new line starts more than half a height below the centre before."
    compare([(33, 48), (60, 14), (5, 12), (8, 52), (30, 9)], 20, advice)
    compare([(4, 0)], 20, advice)
    compare([(9, 0), (4, 10)], 20, "Exactly half a height below is still the same line.")
    compare([(1, 0), (2, 8), (3, 16)], 20, "Measure from the centre before, not the line's first.")
    compare([(5, 30), (5, 0), (9, 0), (9, 30)], 20, advice)
    for count in growing(2, 30, count=60):
        height, top, centres = random.randint(3, 40), 0.0, []
        for left in random.sample(range(200), count):
            top += random.randint(0, 3 * height) / 4
            centres.append((left, top))
        compare(random.sample(centres, count), height, advice)
    compare([(1, 0), (2, 3.25), (3, 7)], 7, "Half of a height of 7 is 3.5.")
