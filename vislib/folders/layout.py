"""Work out, from names alone, which class and which split each photo of a folder belongs to."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vislib.errors import VislibError
from vislib.files import PathLike, files_under, from_home, visible_entries
from vislib.images import is_picture

MAX_FILES = 100_000
MAX_CLASSES = 1_000
FEWEST = 5  # different photos in a class: three to learn from, one to choose with, one to score
SPLIT_NAMES = {
    "train": "train", "training": "train",
    "val": "validation", "valid": "validation", "validation": "validation",
    "test": "test", "testing": "test",
}  # fmt: skip
UNLABELLED = ("unknown", "unlabelled", "unlabeled", "images")
EXPECTED = f"""\
Give it a folder for each of two or more classes, with at least {FEWEST} different photos in each:
    photos/cats/a.jpg ...    or    photos/train/cats/a.jpg ...
    photos/dogs/b.jpg ...          photos/val/cats/b.jpg ..."""


class Photo(NamedTuple):
    path: Path
    label: str
    split: str | None  # where the user put it, if the folder is already split


@dataclass
class Layout:
    folder: Path
    classes: list[str] = field(default_factory=list)
    photos: list[Photo] = field(default_factory=list)
    skipped: dict[Path, str] = field(default_factory=dict)  # with the reason

    def fewest(self) -> int:
        """How many different photos a class needs, besides any that the user has held out."""
        held_out = any(photo.split in ("validation", "test") for photo in self.photos)
        return 3 if held_out else FEWEST

    def relative(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def refuse(self, problem: str) -> VislibError:
        return VislibError(f"{self.folder}: {problem}.\n{EXPECTED}")


def find_layout(folder: PathLike) -> Layout:
    layout = Layout(from_home(folder))
    if not layout.folder.is_dir():
        raise layout.refuse(f"there is no such folder. Looked for {layout.folder.absolute()}")
    class_folders = _find_class_folders(layout)
    layout.classes = sorted(
        {_class_name(path) for path, split in class_folders.items() if split in (None, "train")}
    )
    if len(layout.classes) > MAX_CLASSES:
        raise VislibError(f"{folder} has over {MAX_CLASSES:,} classes, which is the limit")
    if len(layout.classes) < 2:
        found = f"only one class, {layout.classes[0]!r}" if layout.classes else "no class folders"
        raise layout.refuse(f"it has {found}")

    # Counting first refuses a huge folder before any file is opened.
    owners: dict[Path, Path | None] = {}
    for owner in [*class_folders, None]:
        for path in files_under(owner or layout.folder):
            owners.setdefault(path, owner)
            if len(owners) > MAX_FILES:
                raise VislibError(f"{folder} has over {MAX_FILES:,} files, which is the limit")
    for path, owner in owners.items():
        if not is_picture(path):
            layout.skipped[path] = "not a picture"
        elif owner is None:
            layout.skipped[path] = "not in a class folder"
        elif _class_name(owner) not in layout.classes:
            raise layout.refuse(f"the class {owner} has no folder among the training photos")
        else:
            layout.photos.append(Photo(path, _class_name(owner), class_folders[owner]))

    counts = Counter(photo.label for photo in layout.photos if photo.split in (None, "train"))
    fewest = layout.fewest()
    if small := [name for name in layout.classes if counts[name] < fewest]:
        listed = ", ".join(f"{name!r} has {counts[name]}" for name in small)
        raise layout.refuse(f"too few photos to train on: {listed}")
    return layout


def _find_class_folders(layout: Layout) -> dict[Path, str | None]:
    """Each class folder, with the split that it is in."""
    inside = _subfolders(layout.folder)
    while len(inside) == 1 and _subfolders(inside[0]):  # a wrapping folder, as a zip leaves
        inside = _subfolders(inside[0])
    splits = {path: split for path in inside if (split := _split_named_in(path.name))}
    training = [path for path, split in splits.items() if split == "train"]
    if 0 < len(training) < len(splits) and (_subfolders(training[0]) or len(splits) == len(inside)):
        return {folder: split for path, split in splits.items() for folder in _classes_in(path)}

    for path in splits:
        # `train` may stand beside `bus`, and `valid` beside `invalid`.
        if len(_subfolders(path)) > 1 or path.name.lower() in ("val", "validation", "test"):
            raise layout.refuse(
                f"{path} may be a class or a split. If it is a class, rename it. A split needs a "
                "train folder and a val or test folder beside each other"
            )
    return dict.fromkeys(inside)


def _split_named_in(name: str) -> str | None:
    """Also in a longer name, such as `training_set`."""
    words = re.findall(r"[a-z]+", name.lower())
    return next((SPLIT_NAMES[word] for word in words if word in SPLIT_NAMES), None)


def _classes_in(split: Path) -> list[Path]:
    inside = _subfolders(split)
    if [path.name for path in inside] == [split.name]:  # wrapped by a zip of its own
        inside = _subfolders(inside[0])
    # `ImageFolder` makes people put unlabelled photos in a folder too.
    return [] if len(inside) == 1 and inside[0].name.lower() in UNLABELLED else inside


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in visible_entries(folder) if entry.is_dir()]


def _class_name(folder: Path) -> str:
    # macOS may spell é as e and an accent, where other systems use one character.
    return unicodedata.normalize("NFC", folder.name)
