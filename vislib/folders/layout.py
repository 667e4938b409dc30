"""Work out, from names alone, which class and which split each photo of a folder belongs to."""

import unicodedata
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from vislib.errors import VislibError
from vislib.files import PathLike, files_under, visible_entries
from vislib.images import is_picture

MAX_FILES = 100_000
MAX_CLASSES = 1_000
FEWEST = 5  # different photos in a class: three to learn from, one to choose with, one to score
SPLIT_NAMES = {
    "train": "train", "training": "train",
    "val": "validation", "valid": "validation", "validation": "validation",
    "test": "test", "testing": "test",
}  # fmt: skip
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

    def relative(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def refuse(self, problem: str) -> VislibError:
        return VislibError(f"{self.folder}: {problem}.\n{EXPECTED}")


def find_layout(folder: PathLike) -> Layout:
    layout = Layout(Path(folder))
    if not layout.folder.is_dir():
        raise layout.refuse("there is no such folder")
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

    filled = {photo.label for photo in layout.photos if photo.split in (None, "train")}
    if empty := [name for name in layout.classes if name not in filled]:
        raise layout.refuse(f"the class {empty[0]!r} has no photos")
    return layout


def _find_class_folders(layout: Layout) -> dict[Path, str | None]:
    """Each class folder, with the split that it is in."""
    inside = _subfolders(layout.folder)
    while len(inside) == 1 and _subfolders(inside[0]):  # a wrapping folder, as a zip leaves
        inside = _subfolders(inside[0])
    splits = {
        path: SPLIT_NAMES[name] for path in inside if (name := path.name.lower()) in SPLIT_NAMES
    }

    if set(splits.values()) <= {"train"}:  # beside `bus` and `car`, `train` is a class
        for path in splits:
            if len(_subfolders(path)) > 1:
                raise layout.refuse(f"{path} may be a class or a split. Rename it, or train on it")
        return dict.fromkeys(inside)
    if "train" not in splits.values():
        raise layout.refuse(
            f"{next(iter(splits))} looks like a split, but there is no train folder"
        )
    return {
        folder: split
        for path, split in splits.items()
        for folder in _subfolders(path / path.name if (path / path.name).is_dir() else path)
    }


def _subfolders(folder: Path) -> list[Path]:
    return [entry for entry in visible_entries(folder) if entry.is_dir()]


def _class_name(folder: Path) -> str:
    # macOS may spell é as e and an accent, where other systems use one character.
    return unicodedata.normalize("NFC", folder.name)
