"""Use a saved run on pictures and on files."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import torch
from PIL import Image
from torch import Tensor

from vislib.errors import VislibError
from vislib.evaluation import infer
from vislib.familiarity import embed
from vislib.files import PathLike, files_under, from_home
from vislib.images import is_picture, read_in_batches
from vislib.runs import Run


@dataclass(frozen=True)
class Prediction:
    """The answer for one file. Its confidence is the probability of its label."""

    path: str
    label: str
    confidence: float
    unfamiliar: bool | None = (
        None  # if it is unlike the training photos; None if the run cannot say
    )
    probabilities: tuple[float, ...] = field(default=(), repr=False)  # one for each class


def probabilities(run: Run, pictures: Iterable[Image.Image]) -> Tensor:
    """One row for each picture, with a probability for each of `run.classes`."""
    return classify_pixels(run, torch.stack([run.preprocessing.pixels(one) for one in pictures]))


def predict(run: Run, paths: Sequence[PathLike]) -> Iterator[Prediction | VislibError]:
    """Yield each photo's answer in order. A bad file yields its error, and the rest go on.

    A folder stands for all the photos under it.
    """

    def read(photo: PathLike | VislibError) -> Tensor:
        if isinstance(photo, VislibError):
            raise photo
        return run.preprocessing.pixels(run.preprocessing.open(photo))

    if isinstance(paths, str | os.PathLike):  # one path, whose letters are not a list of paths
        paths = [paths]
    for batch in read_in_batches(read, _expand_folders(paths)):
        good = [pixels for _, pixels in batch if isinstance(pixels, Tensor)]
        rows = zip(*answer_pixels(run, torch.stack(good)), strict=True) if good else iter([])
        for path, result in batch:
            if isinstance(result, VislibError):
                yield result
            else:
                row, unfamiliar = next(rows)
                label, confidence = run.classes[row.argmax()], row.max().item()
                yield Prediction(str(path), label, confidence, unfamiliar, tuple(row.tolist()))


def caveat(run: Run) -> str | None:
    """What to tell someone who gives ordinary photos to a run that was not made for them."""
    data = run.metrics.get("data", "") if "recipe" in run.metrics else ""  # else a folder's name
    if data in ("practice", "practice-weather"):
        return "This run learned from practice data: its labels mean nothing."
    if data.startswith("MNIST"):
        return "This run knows white digits on black. For photos: vislib digits"
    return None


def _expand_folders(paths: Sequence[PathLike]) -> Iterator[PathLike | VislibError]:
    for path in paths:
        try:
            if (place := from_home(path)).is_dir():
                files = {file: is_picture(file) for file in files_under(place)}
                if others := [file for file in files if not files[file]]:
                    note = f"Files left out (not a picture): {len(others):,}, such as {others[0]}"
                    print(note, file=sys.stderr)
                yield from (photos := [file for file in files if files[file]])
                if not photos:
                    yield VislibError(f"{path}: there are no photos in this folder")
            else:
                yield path
        except OSError as error:
            yield VislibError(f"{error.filename}: {error.strerror}")


def answer_pixels(run: Run, pixels: Tensor) -> tuple[Tensor, list[bool | None]]:
    """The probabilities for a batch of uint8 pictures, and whether each is unfamiliar."""
    if run.memory is None:
        return classify_pixels(run, pixels), [None] * len(pixels)
    device = next(run.model.parameters()).device
    inputs = [run.preprocessing(pixels)]
    logits, embeddings = embed(run.model, inputs, device=device, precision=torch.float32)
    chances = classify_pixels(run, pixels) if run.mirror or run.shifts else logits.softmax(dim=1)
    return chances, (run.memory.likeness(embeddings) < run.memory.limit).tolist()


def classify_pixels(run: Run, pixels: Tensor, batch_size: int = 16) -> Tensor:
    """The probabilities for uint8 pictures that are already at the model's size."""
    inputs = map(run.preprocessing, pixels.split(batch_size))
    device = next(run.model.parameters()).device
    return infer(run.predictor(), inputs, device=device, precision=torch.float32).softmax(dim=1)
