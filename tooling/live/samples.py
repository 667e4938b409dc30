"""What the widgets offer to a reader with nothing to hand. None of it is from a data set."""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np

PHOTOS = {
    "Cat": "chelsea.png",
    "Horse": "horse.png",
    "Rocket": "rocket.jpg",
    "Coffee": "coffee.png",
    "Bricks": "brick.png",
}


def photos() -> list[Path]:
    return [Path(str(files("skimage") / "data" / name)) for name in PHOTOS.values()]


def digits() -> bytes:
    """JSON with a list of strokes for each digit, on a pad that is 1 wide and 1 high."""
    from vislib.pen import STYLES  # it loads OpenCV

    strokes = [[curve(one) for one in styles[0].split("|")] for styles in STYLES.values()]
    return json.dumps(strokes).encode()


def curve(stroke: str) -> list[list[float]]:
    from scipy.interpolate import make_interp_spline

    places = np.array([divmod(int(point), 10) for point in stroke.split()])
    last = len(places) - 1
    smooth = make_interp_spline(range(last + 1), places, k=min(2, last))
    centred = smooth(np.linspace(0, last, 8 * last)) / 9 - 0.5
    return (0.5 + centred * [0.4, 0.62]).round(3).tolist()
