"""Show pictures from a data set."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
from PIL import ImageOps

from vislib import load_image
from vislib.plots import show_images


def show_data(
    name: str, pictures: Sequence[Any], titles: Sequence[object], columns: int | None = None
) -> None:
    """`show_images` for pictures of the data set `name`: uint8 pixels, or the paths of photos."""
    opened = [
        ImageOps.fit(load_image(one, at_least=240), (240, 160)) if isinstance(one, Path) else one
        for one in pictures
    ]
    show_images(opened, titles, columns)
    plt.show()
