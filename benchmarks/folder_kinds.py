"""The default way of learning a folder, on several kinds."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from torch import Tensor

from benchmarks import made_folders
from benchmarks.common import record
from vislib.datasets import load_cifar10
from vislib.devices import best_device, fast_precision
from vislib.folders.division import Division, divide
from vislib.folders.frozen import OnFrozenFeatures
from vislib.folders.layout import find_layout
from vislib.folders.photos import read_photos
from vislib.folders.scores import score_answers
from vislib.folders.trials import cross_validate, plan_trials
from vislib.folders.weather import weather_folder
from vislib.models.backbones import DEFAULT_BACKBONE


def write(photos: made_folders.Labelled, folder: Path) -> Path:
    for number, (label, picture) in enumerate(photos):
        (folder / label).mkdir(parents=True, exist_ok=True)
        picture.save(folder / label / f"{number}.jpg", quality=90)
    return folder


def cross_validated(folder: Path) -> dict[str, Any]:
    """As `train_folder` scores a few photos, since one test of these would say too little."""
    layout = find_layout(folder)
    way = OnFrozenFeatures(DEFAULT_BACKBONE, len(layout.classes), fast_precision(best_device()))
    photos = read_photos(layout, way.preprocessing, way.encode)
    trials = plan_trials(photos, divide(photos), few=len(photos.files))

    def answer_test(fold: Division) -> Tensor:
        return way.answer(way.train(photos, fold, 0), photos, fold.masks()[2])[0]

    answers = cross_validate(trials, photos, 0, answer_test).argmax(dim=1)
    scores = score_answers(answers, photos, trials.scored)
    return {key: scores[key] for key in ("test_photos", "test_accuracy", "test_interval")}


def main(scratch: Path) -> None:
    # The features were chosen on CIFAR-10's training pictures, and with another seed.
    pictures, random = load_cifar10().test, np.random.default_rng(1)
    kinds = {
        "objects": made_folders.objects(pictures, 80, random),
        "streets": made_folders.streets(),
        "at the edge": made_folders.at_the_edge(pictures, 30, random),
        "places": made_folders.places(40, random),
        "arrows near the middle": made_folders.arrows(40, random, wander=25),
        "arrows anywhere": made_folders.arrows(40, random, wander=110),
    }
    results = {name: cross_validated(write(some, scratch / name)) for name, some in kinds.items()}
    results["weather"] = cross_validated(weather_folder())
    record("folder_kinds", results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        main(Path(place))
