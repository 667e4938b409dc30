"""Use a saved run on pictures and on files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import torch
from PIL import Image
from torch import Tensor

from vislib.errors import VislibError
from vislib.files import PathLike, files_under
from vislib.images import is_picture
from vislib.runs import Run

BATCH_SIZE = 16


@dataclass(frozen=True)
class Prediction:
    """The answer for one file. Its confidence is the probability of its label."""

    path: str
    label: str
    confidence: float


def probabilities(run: Run, pictures: Iterable[Image.Image]) -> Tensor:
    """One row for each picture, with a probability for each of `run.classes`."""
    pixels = torch.stack([run.preprocessing.pixels(picture) for picture in pictures])
    return torch.cat([classify_pixels(run, batch) for batch in pixels.split(BATCH_SIZE)])


def predict(run: Run, paths: Sequence[PathLike]) -> Iterator[Prediction | VislibError]:
    """Yield each photo's answer in order. A bad file yields its error, and the rest go on.

    A folder stands for all the photos under it.
    """

    def read(photo: PathLike | VislibError) -> Tensor | VislibError:
        if isinstance(photo, VislibError):
            return photo
        try:
            return run.preprocessing.pixels(run.preprocessing.open(photo))
        except VislibError as error:
            return error

    if isinstance(paths, str | os.PathLike):  # one path, whose letters are not a list of paths
        paths = [paths]
    photos = _expand_folders(paths)
    with ThreadPoolExecutor(torch.get_num_threads()) as readers:
        while batch := list(islice(photos, BATCH_SIZE)):
            results = list(readers.map(read, batch))
            good = [pixels for pixels in results if isinstance(pixels, Tensor)]
            rows: Iterator[Tensor] = iter(classify_pixels(run, torch.stack(good)) if good else [])
            for path, result in zip(batch, results, strict=True):
                if isinstance(result, VislibError):
                    yield result
                else:
                    confidence, index = next(rows).max(dim=0)
                    yield Prediction(str(path), run.classes[index], confidence.item())


def caveat(run: Run) -> str | None:
    """What to tell someone who gives ordinary photos to a run that was not made for them."""
    data = run.metrics.get("data", "") if "recipe" in run.metrics else ""  # else a folder's name
    if data == "practice":
        return "This run learned from practice data: its labels mean nothing."
    if data.startswith("MNIST"):
        return "This run knows white digits on black. For photos: vislib digits"
    return None


def _expand_folders(paths: Sequence[PathLike]) -> Iterator[PathLike | VislibError]:
    for path in paths:
        try:
            if Path(path).is_dir():
                photos = [file for file in files_under(Path(path)) if is_picture(file)]
                yield from photos
                if not photos:
                    yield VislibError(f"{path}: there are no photos in this folder")
            else:
                yield path
        except OSError as error:
            yield VislibError(f"{error.filename}: {error.strerror}")


@torch.no_grad()
def classify_pixels(run: Run, pixels: Tensor) -> Tensor:
    """The probabilities for one uint8 batch that is already at the model's size."""
    model = run.predictor()
    inputs = run.preprocessing(pixels.to(next(model.parameters()).device))
    return model.eval()(inputs).softmax(dim=1).cpu()
