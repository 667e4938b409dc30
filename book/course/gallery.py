"""Show pictures from a data set, and note which ones they were.

The committed notebooks hold no such picture. They keep the note, from which a build of the book
draws the same figure out of the reader's own copy of the data.
"""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from IPython.display import display
from matplotlib.figure import Figure
from PIL import ImageOps

from vislib import load_image
from vislib.plots import show_images


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]


def as_pixels(picture: Any) -> np.ndarray:
    """(height, width, 3) for colour and (height, width) for grey, from any order of channels."""
    pixels = np.asarray(picture.cpu() if hasattr(picture, "cpu") else picture)
    if pixels.ndim == 3 and pixels.shape[0] in (1, 3):
        pixels = pixels.transpose(1, 2, 0)
    return pixels.squeeze()


def identify(picture: Any) -> str:
    """A name that is the same on every machine, and from which no picture can be made."""
    if isinstance(picture, Path):
        return f"{picture.parent.name}/{picture.name} {digest(picture.read_bytes())}"
    return digest(as_pixels(picture).tobytes())


def draw(pictures: Sequence[Any], titles: Sequence[object], columns: int | None) -> Figure:
    opened = [
        ImageOps.fit(load_image(one, at_least=240), (240, 160))
        if isinstance(one, Path)
        else as_pixels(one)
        for one in pictures
    ]
    return show_images(opened, titles, columns)


def show_data(
    name: str, pictures: Sequence[Any], titles: Sequence[object], columns: int | None = None
) -> None:
    """`show_images` for pictures of the data set `name`: uint8 pixels, or the paths of photos."""
    titles = [f"{title}" for title in titles]
    figure = draw(pictures, titles, columns)
    names = [identify(picture) for picture in pictures]
    record = {"data": name, "pictures": names, "titles": titles, "columns": columns}
    display(figure, metadata={"data_pictures": record})
    plt.close(figure)
