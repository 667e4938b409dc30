"""Divide a folder's photos into training, validation and test, keeping any split that it has."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

import torch
from torch import Tensor

from vislib.datasets import ImageSet, Splits
from vislib.files import PathLike
from vislib.folders.layout import find_layout
from vislib.folders.photos import Photos, read_photos
from vislib.preprocessing import Preprocessing
from vislib.splitting import deal

SPLITS = ("train", "validation", "test", "left out")
TRAIN, VALIDATION, TEST, LEFT_OUT = range(4)


@dataclass(frozen=True, eq=False)
class Division:
    parts: Tensor  # for each photo, an index into SPLITS
    own_validation: bool = True  # whether we took the validation photos from the training ones
    own_test: bool = True
    notes: list[str] = field(default_factory=list)  # what the user should know about it

    def masks(self) -> list[Tensor]:
        return [self.parts == part for part in (TRAIN, VALIDATION, TEST)]


def divide(photos: Photos, seed: int = 0) -> Division:
    given = [photo.split or "train" for photo in photos.files]
    parts, notes = torch.tensor([SPLITS.index(split) for split in given]), []
    _check_counts(photos, parts == TRAIN)
    if "validation" in given and "test" not in given:
        # A score needs photos that chose nothing, so the user's validation photos give it.
        parts[parts == VALIDATION] = TEST
        notes.append("There are no labelled test photos, so the validation photos are the test.")
    own_test, as_given = not (parts == TEST).any(), parts.clone()
    for part in (VALIDATION, TEST):
        seen = (as_given == part) & torch.isin(photos.groups, photos.groups[as_given < part])
        if seen.any():
            parts[seen] = LEFT_OUT
            notes.append(
                f"{seen.sum()} of {(as_given == part).sum()} {SPLITS[part]} photos are copies of "
                f"{' or '.join(SPLITS[:part])} photos, or nearly alike, and were left out."
            )
    own_validation = not (parts == VALIDATION).any()
    shares = (0.7, 0.15, 0.15) if own_test else (0.85, 0.15) if own_validation else (1,)
    parts[parts == TRAIN] = deal_photos(photos, parts == TRAIN, shares, seed)
    return Division(parts, own_validation, own_test, notes)


def deal_photos(photos: Photos, which: Tensor, shares: Sequence[float], seed: int) -> Tensor:
    return deal(photos.labels[which], photos.groups[which], shares, seed)


def deal_folds(photos: Photos, which: Tensor, count: int, seed: int) -> list[Tensor]:
    """Masks that share out these photos evenly. With very few photos there may be fewer."""
    folds = torch.full_like(photos.labels, -1)
    folds[which] = deal_photos(photos, which, [1] * count, seed)
    return [folds == fold for fold in folds[which].unique()]


def lacking(photos: Photos, which: Tensor) -> list[str]:
    """The classes that have none of these photos."""
    present = {*photos.labels[which].tolist()}
    return [name for label, name in enumerate(photos.layout.classes) if label not in present]


def load_folder(
    path: PathLike,
    size: int | Preprocessing,
    seed: int = 0,
    progress: bool = True,
    labels: PathLike | None = None,
) -> Splits:
    """A folder's photos, each squashed whole to `size` pixels a side, with copies kept together.

    It reads the layouts that `vislib train` reads, and `labels` may name a CSV file of them. For a
    pretrained network, pass its `Preprocessing` as the size, to cut them as it expects. The
    pictures are not normalised: `Batches` does that, and a `DataLoader` does not.
    """
    cut = size if isinstance(size, Preprocessing) else Preprocessing.unscaled(size, whole=True)
    photos = read_photos(find_layout(path, labels), cut, progress=progress)
    division = divide(photos, seed)
    notes = photos.layout.notes + division.notes
    for split, mask in zip(SPLITS, division.masks(), strict=False):
        if absent := lacking(photos, mask):
            notes.append(f"No {split} photos are left for: {', '.join(absent)}")
    if notes and progress:
        print(*notes, sep="\n", file=sys.stderr)
    return split_pixels(photos, division, cut.whole)


def split_pixels(photos: Photos, division: Division, whole: bool = True) -> Splits:
    paths, name = [photo.path for photo in photos.files], photos.layout.folder.resolve().name
    pictures = ImageSet(photos.values, photos.labels, photos.layout.classes, paths, name, whole)
    return Splits(*(pictures.subset(mask) for mask in division.masks()))


def _check_counts(photos: Photos, learning: Tensor) -> None:
    """Names showed enough photos of each class, but some may be unreadable or identical."""
    fewest = photos.layout.fewest()
    for label, name in enumerate(photos.layout.classes):
        members = (learning & (photos.labels == label)).nonzero().flatten().tolist()
        if (found := len({photos.checksums[one] for one in members})) < fewest:
            problem = f"the class {name!r} has too few different photos to train on ({found})"
            if lost := [photo.path.name for photo in photos.unreadable if photo.label == name]:
                problem += f"; {len(lost)} could not be read, such as {lost[0]}"
            if repeats := len(members) - found:
                problem += f"; {repeats} are copies of other photos"
            raise photos.layout.refuse(problem)
