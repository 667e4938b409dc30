"""Folders of photos that each try one thing that a classifier should be able to learn."""

import io
import zipfile
from collections.abc import Iterator

import numpy as np
from PIL import Image, ImageDraw

from vislib import load_image
from vislib.datasets import ImageSet
from vislib.files import data_folder, files_under
from vislib.folders.weather import weather_folder

Labelled = Iterator[tuple[str, Image.Image]]


def skies(count: int, random: np.random.Generator) -> Iterator[Image.Image]:
    paths = [*files_under(weather_folder())]
    for index in random.choice(len(paths), count, replace=False):
        yield load_image(paths[index], at_least=300)


def objects(pictures: ImageSet, each: int, random: np.random.Generator) -> Labelled:
    for label, name in enumerate(pictures.classes):
        for index in random.choice(np.flatnonzero(pictures.labels == label), each, replace=False):
            pixels = pictures.images[index].permute(1, 2, 0).numpy()
            yield name, Image.fromarray(pixels).resize((320, 320))


def at_the_edge(pictures: ImageSet, each: int, random: np.random.Generator) -> Labelled:
    """An object at one end of a photo that is three times as wide as it is tall."""
    some = list(objects(pictures.only(["airplane", "cat", "frog", "truck"]), each, random))
    for (name, picture), sky in zip(some, skies(len(some), random), strict=True):
        wide = sky.resize((900, 300))
        wide.paste(picture.resize((260, 260)), (int(random.choice([10, 630])), 20))
        yield name, wide


def arrows(each: int, random: np.random.Generator, wander: int) -> Labelled:
    """A thin arrow, up to `wander` pixels from the middle of a photo, that points left or right."""
    for number, sky in enumerate(skies(2 * each, random)):
        picture, way = sky.resize((480, 360)), 1 if number % 2 else -1
        (x, y), reach = (240, 180) + random.uniform(-wander, wander, 2), random.uniform(60, 110)
        tip, pen = (x + way * reach, y), ImageDraw.Draw(picture)
        colour = str(random.choice(["red", "lime", "magenta", "yellow"]))
        for along, across in [(2, 0), (0.5, 0.4), (0.5, -0.4)]:
            pen.line([tip, (tip[0] - way * along * reach, y + across * reach)], colour, 4)
        yield ("right" if way > 0 else "left"), picture


def places(each: int, random: np.random.Generator) -> Labelled:
    """The same ball, in the left or the right half of a photo."""
    for number, sky in enumerate(skies(2 * each, random)):
        picture = sky.resize((480, 360))
        centre = random.uniform(40, 200) + 240 * (number % 2), random.uniform(40, 320)
        ImageDraw.Draw(picture).circle(centre, 25, "red")
        yield ("right" if number % 2 else "left"), picture


def streets() -> Labelled:
    """Penn-Fudan's sharp photos, cut into heads, legs, and squares with nobody in them."""
    random = np.random.default_rng(0)
    with zipfile.ZipFile(data_folder() / "PennFudanPed.zip") as archive:
        for name in sorted(one for one in archive.namelist() if one.endswith("_mask.png")):
            mask = np.array(Image.open(io.BytesIO(archive.read(name))))
            photo = name.replace("PedMasks", "PNGImages").replace("_mask", "")
            picture = load_image(io.BytesIO(archive.read(photo)))
            rows, columns = np.nonzero(mask == 1)
            side, left = int(np.ptp(rows)) // 2, int(columns.mean()) - int(np.ptp(rows)) // 4
            corners = {"head": (left, rows.min()), "legs": (left, rows.max() - side)}
            for x, y in random.integers(np.subtract(picture.size, side), size=(30, 2)).tolist():
                if not mask[y : y + side, x : x + side].any():
                    corners["nobody"] = x, y
            label = str(random.choice(sorted(corners)))  # one from each photo, so none is a twin
            x, y = map(int, corners[label])
            yield label, picture.crop((x, y, x + side, y + side))
