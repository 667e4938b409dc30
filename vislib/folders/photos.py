"""Decode each photo of a folder once, and keep only what training needs from it."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor
from tqdm import tqdm

from vislib.errors import VislibError
from vislib.folders.duplicates import find_duplicates
from vislib.folders.groups import find_groups
from vislib.folders.layout import Layout, Photo
from vislib.folders.likeness import checksum
from vislib.folders.thumbnails import Thumbnails, View, views_of
from vislib.images import read_in_batches
from vislib.preprocessing import Preprocessing


@dataclass(frozen=True, eq=False)
class Photos:
    """The readable photos of a folder. Each tensor has one row for each of `files`."""

    layout: Layout
    files: list[Photo]
    unreadable: dict[Photo, str]  # with the reason
    values: Tensor  # pixels, or what `encode` made of them
    labels: Tensor
    thumbnails: Thumbnails
    checksums: list[str]  # equal for photos that are identical
    copies: Tensor  # group numbers, as `find_duplicates` gives them
    near_copies: Tensor
    groups: Tensor  # photos with the same number count as one piece of evidence

    def skipped(self) -> dict[Path, str]:
        unreadable = {photo.path: reason for photo, reason in self.unreadable.items()}
        return unreadable | self.layout.skipped

    def conflicts(self) -> list[list[Path]]:
        """The groups of copies that have more than one label."""
        mixed = self.copies[self.labels != self.labels[self.copies]].unique()
        members = [(self.copies == group).nonzero().flatten() for group in mixed]
        return [[self.files[index].path for index in group] for group in members]


def read_photos(
    layout: Layout,
    preprocessing: Preprocessing,
    encode: Callable[[Tensor], Tensor] = lambda pixels: pixels,
    progress: bool = True,
) -> Photos:
    """Read them a batch at a time. `encode` turns a uint8 batch into the rows to keep."""

    def read(photo: Photo) -> tuple[Tensor, list[View]]:
        picture = preprocessing.open(photo.path)
        return preprocessing.pixels(picture), views_of(picture)

    count = len(layout.photos)
    files: list[Photo] = []
    unreadable, values, views = {}, None, []
    bar = tqdm(layout.photos, "reading", leave=False, delay=1, mininterval=2, disable=not progress)
    for batch in read_in_batches(read, bar):
        pixels = []
        for photo, result in batch:
            if isinstance(result, VislibError):
                unreadable[photo] = str(result).removeprefix(f"{photo.path}: ")
                if progress:
                    print(f"Skipping {result}", file=sys.stderr)
            else:
                pixels.append(result[0])
                views.append(result[1])
                files.append(photo)
        if pixels:
            rows = encode(torch.stack(pixels))
            # One block, as thousands of small survivors would fragment the memory.
            values = rows.new_empty(count, *rows.shape[1:]) if values is None else values
            values[len(files) - len(rows) : len(files)] = rows
    if values is None:
        photo, reason = next(iter(unreadable.items()))
        raise VislibError(f"{layout.folder}: no photo could be read. {photo.path}: {reason}")

    numbers = {name: number for number, name in enumerate(layout.classes)}
    labels = torch.tensor([numbers[photo.label] for photo in files])
    found = find_duplicates(thumbnails := Thumbnails.gather(views))
    groups, copies = map(torch.from_numpy, find_groups(thumbnails.pixels, found, labels.numpy()))
    checksums = [*map(checksum, thumbnails.pixels[: len(files)])]
    return Photos(
        layout, files, unreadable, values[: len(files)], labels, thumbnails, checksums,
        copies, torch.from_numpy(found.near_copies), groups,
    )  # fmt: skip
