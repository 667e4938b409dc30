"""Divide a folder's photos into training, validation and test, keeping any split that it has."""

from collections import Counter
from dataclasses import dataclass

import torch
from torch import Tensor

from vislib.datasets import ImageSet, Splits
from vislib.files import PathLike
from vislib.folders.layout import FEWEST, find_layout
from vislib.folders.photos import Photos, read_photos
from vislib.preprocessing import Preprocessing
from vislib.splitting import deal

SPLITS = ("train", "validation", "test")
SHARES = (0.7, 0.15, 0.15)


@dataclass(frozen=True, eq=False)
class Division:
    parts: Tensor  # for each photo, an index into SPLITS
    groups: Tensor  # photos with the same number count as one piece of evidence
    own_validation: bool  # whether we took the validation photos from among the training ones
    notes: list[str]  # what the user should know about it

    def masks(self) -> list[Tensor]:
        return [self.parts == part for part in range(len(SPLITS))]


def divide(photos: Photos, seed: int = 0) -> Division:
    given = [photo.split or "train" for photo in photos.files]
    parts = torch.tensor([SPLITS.index(split) for split in given])
    learning = parts == 0
    groups, notes = _choose_groups(photos, learning), []

    shares: tuple[float, ...] = SHARES
    if "validation" in given and "test" not in given:
        # A score needs photos that chose nothing, so the user's validation photos give it.
        parts[parts == 1] = 2
        notes.append("There are no labelled test photos, so the validation photos are the test.")
    if (parts == 2).any():
        shares = (1,) if (parts == 1).any() else (0.85, 0.15)

    fewest = photos.layout.fewest()
    different = _count_groups(groups[learning], photos.labels[learning])
    for label, name in enumerate(photos.layout.classes):
        if (found := different[label]) < fewest:
            problem = f"the class {name!r} has too few different photos to train on ({found})"
            if lost := [photo.path.name for photo in photos.unreadable if photo.label == name]:
                problem += f"; {len(lost)} could not be read, such as {lost[0]}"
            if repeats := int((learning & (photos.labels == label)).sum()) - found:
                problem += f"; {repeats} are copies of other photos"
            raise photos.layout.refuse(problem)
    parts[learning] = deal(photos.labels[learning], groups[learning], shares, seed)
    return Division(parts, groups, len(shares) > 1, notes)


def load_folder(
    path: PathLike, size: int | Preprocessing, seed: int = 0, progress: bool = True
) -> Splits:
    """A folder of class folders as squares of `size` pixels, divided as `vislib train` divides it.

    For a pretrained network, pass its `Preprocessing` as the size, to cut them as it expects. The
    pictures are not normalised: `Batches` does that, and a `DataLoader` does not.
    """
    cut = size if isinstance(size, Preprocessing) else Preprocessing.unscaled(size)
    photos = read_photos(find_layout(path), cut, progress=progress)
    return split_pixels(photos, divide(photos, seed))


def split_pixels(photos: Photos, division: Division) -> Splits:
    paths, name = [photo.path for photo in photos.files], photos.layout.folder.resolve().name
    pictures = ImageSet(photos.values, photos.labels, photos.layout.classes, paths, name)
    return Splits(*(pictures.subset(mask) for mask in division.masks()))


def list_photos(photos: Photos, division: Division) -> list[dict[str, object]]:
    """What became of each file, for `photos.json`."""
    relative, groups = photos.layout.relative, division.groups.unique(return_inverse=True)[1]
    rows = zip(photos.files, division.parts.tolist(), groups.tolist(), strict=True)
    used: list[dict[str, object]] = [
        {"path": relative(photo.path), "label": photo.label, "split": SPLITS[part], "group": group}
        for photo, part, group in rows
    ]
    return used + [
        {"path": relative(path), "skipped": why} for path, why in photos.skipped().items()
    ]


def _choose_groups(photos: Photos, learning: Tensor) -> Tensor:
    """Near copies stay together, unless they are so many that the class could not be split.

    That happens with a fixed camera, or plain drawings. Then only true copies stay together.
    """
    groups, labels = photos.lookalikes(), photos.labels[photos.copies]
    for label in range(len(photos.layout.classes)):
        members = learning & (labels == label)
        originals = groups[photos.copies[members].unique()]
        sizes = originals.unique(return_counts=True)[1].tolist()
        too_few = len(sizes) < FEWEST and len(sizes) < len(originals)
        if too_few or max(sizes, default=0) > max(10, len(originals) / 2):
            groups[members] = photos.copies[members]
    return groups


def _count_groups(groups: Tensor, labels: Tensor) -> Counter[int]:
    """Groups by class. One with two labels counts for the first, as it does when it is dealt."""
    first_labels = dict(zip(groups.flip(0).tolist(), labels.flip(0).tolist(), strict=True))
    return Counter(first_labels.values())
