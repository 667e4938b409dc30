"""The small pictures by which photos are compared. A run keeps them, to know its photos again."""

import io
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, PngImagePlugin

from vislib.errors import VislibError
from vislib.folders.framing import unframed
from vislib.folders.likeness import THUMBNAIL_SIDE, thumbnail

ACROSS = 50  # thumbnails in a row of the saved sheet

View = tuple[np.ndarray, float]  # a thumbnail, and its picture's width over its height


def views_of(picture: Image.Image) -> list[View]:
    """The whole photo, and what is inside its blank frame if it has one."""
    return [(thumbnail(one), one.width / one.height) for one in (picture, unframed(picture)) if one]


@dataclass(frozen=True, eq=False)
class Thumbnails:
    """A row for each photo, and after those a row for each inside of a frame."""

    pixels: np.ndarray
    shapes: np.ndarray
    owners: np.ndarray  # the number of each row's photo

    @classmethod
    def gather(cls, photos: Sequence[list[View]]) -> "Thumbnails":
        rows = [(*views[0], photo) for photo, views in enumerate(photos)]
        rows += [(*view, photo) for photo, views in enumerate(photos) for view in views[1:]]
        return cls(*map(np.array, zip(*rows, strict=True)))

    def by_photo(self) -> list[list[View]]:
        photos: list[list[View]] = [[] for _ in range(self.owners.max() + 1)]
        for pixels, shape, photo in zip(self.pixels, self.shapes, self.owners, strict=True):
            photos[photo].append((pixels, shape))
        return photos

    def to_png(self) -> bytes:
        """As an ordinary picture, so that the run's owner can see what it holds."""
        tiles = np.pad(self.pixels, [(0, -len(self.pixels) % ACROSS), (0, 0), (0, 0), (0, 0)])
        rows = tiles.reshape(-1, ACROSS, *tiles.shape[1:]).swapaxes(1, 2)
        sheet = Image.fromarray(rows.reshape(-1, ACROSS * THUMBNAIL_SIDE, 3))
        notes, file = PngImagePlugin.PngInfo(), io.BytesIO()
        for name in ("shapes", "owners"):
            notes.add_text(name, json.dumps(getattr(self, name).tolist()))
        sheet.save(file, "PNG", pnginfo=notes, compress_level=1)
        return file.getvalue()

    @classmethod
    def from_png(cls, path: Path) -> "Thumbnails":
        try:
            with Image.open(path, formats=["PNG"]) as sheet:
                shapes, owners = (np.array(json.loads(sheet.info[x])) for x in ("shapes", "owners"))
                rows = np.asarray(sheet).reshape(-1, THUMBNAIL_SIDE, ACROSS, THUMBNAIL_SIDE, 3)
        except (OSError, KeyError, ValueError) as error:
            raise VislibError(f"{path} is damaged, or was edited. Delete it to go on") from error
        return cls(np.concatenate(rows.swapaxes(1, 2))[: len(owners)], shapes, owners)
