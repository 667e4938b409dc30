"""How many photos are marked unfamiliar: of the classes, of near relatives, and of other kinds."""

import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from benchmarks import made_folders
from benchmarks.common import record
from benchmarks.folder_kinds import write
from vislib.datasets import load_cifar10
from vislib.familiarity import remember
from vislib.folders.frozen import OnFrozenFeatures
from vislib.folders.layout import find_layout
from vislib.folders.photos import read_photos
from vislib.folders.weather import weather_folder
from vislib.models.backbones import DEFAULT_BACKBONE

DRAWS = 20  # of the classes and the photos to learn
CASES = [("objects", 5, 15), ("objects", 5, 60), ("weather", 2, 15), ("weather", 2, 150)]


def describe(folder: Path) -> tuple[Tensor, Tensor]:
    """Embeddings and labels, for one photo of each group."""
    way = OnFrozenFeatures(DEFAULT_BACKBONE, 2, torch.float32)
    photos = read_photos(find_layout(folder), way.preprocessing, way.encode)
    firsts = photos.groups.unique()
    return way.model.describe(photos.values[firsts]), photos.labels[firsts]


def main(scratch: Path) -> None:
    random = np.random.default_rng(2)
    objects = write(made_folders.objects(load_cifar10().test, 90, random), scratch)
    kinds, results = {"objects": describe(objects), "weather": describe(weather_folder())}, {}
    for kind, count, each in CASES:
        (rows, labels), shares = kinds[kind], defaultdict(list)
        [(others, _)] = [kinds[name] for name in kinds if name != kind]
        for _ in range(DRAWS):
            classes = torch.tensor(random.choice(labels.unique(), count, replace=False))
            learned, known = torch.zeros_like(labels, dtype=torch.bool), torch.isin(labels, classes)
            for label in classes:
                learned[random.permutation(np.flatnonzero(labels == label))[:each].tolist()] = True
            memory = remember(rows[learned], labels[learned], torch.arange(count * each))
            tried = {"proper": rows[known & ~learned], "relatives": rows[~known], "others": others}
            for name, some in tried.items():
                shares[name].append((memory.likeness(some) < memory.limit).float().mean().item())
        results[f"{kind}, {count} classes of {each}"] = {
            name: {"mean": np.mean(some), "range": [min(some), max(some)]}
            for name, some in shares.items()
        }
    record("strangers", results)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        main(Path(place))
