"""Draw digits as a pen would, in styles that include those that MNIST lacks."""

import cv2
import numpy as np

# Each style is a list of strokes, divided by "|". A stroke is a smooth curve through its points,
# and a point is two digits: across from 0 (left) to 9, then down from 0 (top) to 9.
STYLES = {
    "0": ["50 12 05 18 59 88 95 82 50 31", "40 12 05 28 59 88 95 82 60", "70 31 05 18 49 87 93 60"],
    "1": [
        "50 59",
        "60 54 49",
        "23 42 60|60 69",
        "05 33 70|70 79",
        "32 50|50 59|19 99",
        "13 32 50|50 59|19 89",
    ],
    "2": [
        "12 30 60 82 65 09|09 99",
        "12 40 71 74 48 19 08 27 58 99",
        "11 40 71 63 18 29 98",
        "00 80|80 09|09 99",
    ],
    "3": [
        "11 40 71 73 34|34 75 97 69 29 08",
        "10 80|80 34|34 74 96 78 49 08",
        "20 60 72 44|44 86 68 19",
    ],
    "4": ["60 06|06 96|60 69", "20 13 05|05 95|71 79", "40 06|06 96|64 69", "10 03 25 74|80 75 79"],
    "5": [
        "20 14|14 43 75 87 59 08|20 90",
        "90 20|20 14|14 54 86 78 49 18",
        "21 24|24 64 86 58 19|21 90",
    ],
    "6": ["70 31 05 18 49 88 86 55 16", "50 23 07 39 78 86 55 37 39", "81 50 22 06 29 68 96 64 16"],
    "7": [
        "00 90|90 39",
        "00 90|90 39|25 95",
        "20 90|90 09",
        "11 90|90 44 19",
        "02 00|00 80|80 74 59",
        "01 20 51 80|80 64 49|24 94",
        "10 80|80 79|45 95",
    ],
    "8": [
        "81 50 21 23 76 78 49 18 26 73 81",
        "50 21 23 54 83 81 50|54 16 18 59 88 86 54",
        "60 21 33 76 59 18 36 90",
    ],
    "9": [
        "81 50 11 13 44 82|81 85 79",
        "81 50 11 13 45 83 81|81 95 78 49 18",
        "71 40 12 24 63 80|80 65 39",
        "80 40 12 34 82|91 55 19",
        "83 44 13 21 50 82 85 68 29",
    ],
}


def draw_strokes(
    style: str, random: np.random.Generator, height: int, pen: float, width: float | None = None
) -> np.ndarray:
    """White strokes on black, `height` pixels tall, with a pen `pen` times as wide as that."""
    wobble = random.normal(0, 0.3, (10, 10, 2))  # by place, so that strokes that meet stay joined
    width, slant = width or random.uniform(0.45, 0.8), random.normal(0.08, 0.1)
    curves = []
    for stroke in style.split("|"):
        places = [divmod(int(point), 10) for point in stroke.split()]
        x, y = _smooth(np.array([place + wobble[place] for place in places])).T
        curves.append(np.stack([width * x - slant * y, y], axis=1))
    corner, size = np.concatenate(curves).min(axis=0), np.ptp(np.concatenate(curves), axis=0)
    scale, thickness = height / size.max(), max(1, round(pen * height))
    canvas = np.zeros((size[::-1] * scale).astype(int) + 2 * thickness + 3, np.uint8)
    points = [
        (16 * ((curve - corner) * scale + thickness + 1)).astype(np.int32) for curve in curves
    ]
    return cv2.polylines(canvas, points, False, (255,), thickness, cv2.LINE_AA, shift=4)


def draw_digit(
    digit: int, random: np.random.Generator, height: int = 56, pen: float = 0.1
) -> np.ndarray:
    return draw_strokes(random.choice(STYLES[str(digit)]), random, height, pen)


def _smooth(points: np.ndarray) -> np.ndarray:
    """Put a point between each pair, on the curve that their neighbours suggest. Do it thrice."""
    for _ in range(3):
        ends = np.concatenate(
            [2 * points[:1] - points[1:2], points, 2 * points[-1:] - points[-2:-1]]
        )
        between = (9 * (ends[1:-2] + ends[2:-1]) - ends[:-3] - ends[3:]) / 16
        points = np.insert(points, range(1, len(points)), between, axis=0)
    return points
