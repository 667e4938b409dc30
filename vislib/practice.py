"""Generated stand-ins for the data sets, for readers who have no network and ask for them."""

import io
import os
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from vislib.files import write_whole

CIFAR10_CLASSES = [
    "airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck",
]  # fmt: skip


def practice_chosen() -> bool:
    return os.environ.get("VISLIB_PRACTICE") == "1"


def practice_mnist(train: bool) -> tuple[np.ndarray, np.ndarray]:
    """Drawn digits with MNIST's shapes, and their labels: 2,000 to train on or 500 to test."""
    from vislib.pen import draw_digit  # it loads OpenCV, which nothing else here needs

    print("PRACTICE DATA: generated digits, not MNIST.", file=sys.stderr)
    random, labels = np.random.default_rng(int(train)), np.arange(2000 if train else 500) % 10
    drawn = [Image.fromarray(draw_digit(label, random)) for label in labels.tolist()]
    return np.array([ImageOps.expand(ImageOps.pad(digit, (24, 24)), 2) for digit in drawn]), labels


def draw_sky(kind: str, random: np.random.Generator) -> Image.Image:
    """Random clouds in the weather's colours."""
    dark, light = {
        "cloudy": ("#50555f", "#d0d0d5"),
        "rain": ("#1e2d28", "#8fa0a0"),
        "shine": ("#1e5ac8", "#ffffff"),
        "sunrise": ("#50140a", "#ffb43c"),
    }[kind]
    blotches = random.integers(256, size=(4, 40) if kind == "rain" else (9, 12), dtype=np.uint8)
    clouds = Image.fromarray(blotches).resize((240, 160), Image.Resampling.BICUBIC)
    return ImageOps.colorize(clouds, dark, light)


def practice_weather(folder: Path) -> Path:
    """Class folders of drawn skies under `folder`, 24 to a class, of which two are copies."""
    print("PRACTICE DATA: drawn skies, not the weather photos.", file=sys.stderr)
    for label, kind in enumerate(["cloudy", "rain", "shine", "sunrise"]):
        for number in range(24):
            if not (path := folder / "practice-weather" / kind / f"{kind}{number}.jpg").exists():
                buffer = io.BytesIO()
                draw_sky(kind, np.random.default_rng([label, number % 22])).save(buffer, "JPEG")
                write_whole(path, buffer.getvalue())
    return folder / "practice-weather"
