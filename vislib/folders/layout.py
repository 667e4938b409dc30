"""Work out, before decoding any photo, which class and which split each one belongs to."""

from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from vislib.errors import VislibError
from vislib.files import PathLike, files_under, from_home, visible_entries
from vislib.folders.names import class_key, tidy
from vislib.folders.structure import Place, Tree, UnclearError, find_classes
from vislib.folders.table import read_table
from vislib.images import is_picture

MAX_FILES = 100_000
MAX_CLASSES = 1_000
FEWEST = 5  # different photos in a class: three to learn from, one to choose with, one to score
EXPECTED = f"""\
Give it a folder for each of two or more classes, with at least {FEWEST} different photos in each:
    photos/cats/a.jpg ...    or    photos/train/cats/a.jpg ...
    photos/dogs/b.jpg ...          photos/val/cats/b.jpg ...
Or give --labels a CSV file with a column of the photos' names and one of labels."""
Found = list[tuple[Place, list[Path]]]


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
    notes: list[str] = field(default_factory=list)  # what the user should know about it

    def fewest(self) -> int:
        """How many different photos a class needs, besides any that the user has held out."""
        held_out = any(photo.split in ("validation", "test") for photo in self.photos)
        return 3 if held_out else FEWEST

    def relative(self, path: Path) -> str:
        return path.relative_to(self.folder).as_posix()

    def refuse(self, problem: str) -> VislibError:
        return VislibError(f"{self.folder}: {problem}.\n{EXPECTED}")


def find_layout(folder: PathLike, labels: PathLike | None = None) -> Layout:
    """The photos to train on. `labels`, or `folder` itself, may be a table of their labels."""
    layout = find_labelled(folder, labels)
    if len(layout.classes) < 2:
        found = f"only one class, {layout.classes[0]!r}" if layout.classes else "no class folders"
        raise layout.refuse(f"it has {found}")
    counts = Counter(photo.label for photo in layout.photos if photo.split in (None, "train"))
    for photo in layout.photos:
        if not counts[photo.label]:
            raise layout.refuse(
                f"the class {photo.label!r}, of {photo.path}, "
                "has no folder among the training photos, or an empty one"
            )
    fewest = layout.fewest()
    if small := [name for name in layout.classes if counts[name] < fewest]:
        listed = ", ".join(f"{name!r} has {counts[name]}" for name in small)
        raise layout.refuse(f"too few photos to train on: {listed}")
    return layout


def find_labelled(folder: PathLike, labels: PathLike | None = None) -> Layout:
    """Every photo that has a label, however few there are."""
    folder, table = from_home(folder), from_home(labels) if labels else None
    if folder.is_file() and not table:
        folder, table = folder.parent, folder
    layout = Layout(folder)
    if not folder.is_dir():
        raise layout.refuse(f"there is no such folder. Looked for {folder.absolute()}")
    if table and not table.is_file():
        raise layout.refuse(f"there is no such table. Looked for {table.absolute()}")
    # Counting first refuses a huge folder before any file is opened.
    if len(files := list(islice(files_under(folder), MAX_FILES + 1))) > MAX_FILES:
        raise VislibError(f"{folder} has over {MAX_FILES:,} files, which is the limit")
    pictures = [path for path in files if is_picture(path)]
    try:
        found, table, missing = _find_places(folder, table, files, pictures)
    except UnclearError as error:
        raise layout.refuse(str(error)) from None

    names = _name_classes(found, layout.notes)
    layout.classes = sorted({names[one.label] for one, some in found if some or _trains(one)})
    if len(layout.classes) > MAX_CLASSES:
        raise VislibError(f"{folder} has over {MAX_CLASSES:,} classes, which is the limit")
    places = {path: place for place, some in found for path in some}
    layout.photos = [
        Photo(path, names[places[path].label], places[path].split)
        for path in pictures
        if path in places
    ]
    unlabelled = f"no label in {table.name}" if table else "not in a class folder"
    are_pictures = {*pictures}
    for path in files:
        if path not in places and path != table:
            layout.skipped[path] = unlabelled if path in are_pictures else "not a picture"
    for reason, count in Counter(layout.skipped.values()).items():
        example = next(layout.relative(one) for one, why in layout.skipped.items() if why == reason)
        layout.notes.append(f"Files left out ({reason}): {count:,}, such as {example}")
    if missing:
        layout.notes.append(f"Rows that name no photo: {len(missing):,}, such as {missing[0]}")
    return layout


def _trains(place: Place) -> bool:
    return place.split in (None, "train")


def _find_places(
    folder: Path, table: Path | None, files: list[Path], pictures: list[Path]
) -> tuple[Found, Path | None, list[str]]:
    """By the table if one is given. Otherwise by the folders, or a table that lies among them."""
    if table:
        found, missing = read_table(table, folder, pictures)
        return found, table, missing
    tables = {}
    for path in [one for one in files if one.suffix.lower() in (".csv", ".tsv")][:5]:
        with suppress(UnclearError):  # it may be about something else
            found, missing = read_table(path, folder, pictures)
            if len(found) > len(pictures) / 2:
                tables[path] = found, path, missing
    try:
        found = find_classes(_tree(folder, pictures))
    except UnclearError:
        if len(tables) != 1:
            raise
        found = []
    folders = {path: class_key(place.label) for place, some in found for path in some}
    if len(tables) == 1 and len({*folders.values()}) < 2:
        return next(iter(tables.values()))
    for path, (rows, *_) in tables.items():
        pairs = {(folders.get(photo), class_key(place.label)) for place, [photo] in rows}
        if len(pairs) > min(len({*side}) for side in zip(*pairs, strict=True)):
            raise UnclearError(
                f"{path} and the folders give different labels. "
                "Name the table with --labels to use it, or move it away"
            )
    return found, None, []


def _tree(folder: Path, pictures: list[Path]) -> Tree:
    root = Tree(folder)
    for picture in pictures:
        root.below(picture.relative_to(folder).parts[:-1]).own.append(picture)
    trees = [root]
    for tree in trees:  # an empty class is worth naming
        trees += tree.inside.values()
        for entry in visible_entries(tree.path):
            if entry.name not in tree.inside and entry.is_dir():
                tree.below((entry.name,))
    return root


def _name_classes(found: Found, notes: list[str]) -> dict[str, str]:
    """Names that differ only in case or spacing are one class, under its commonest spelling."""
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for place, photos in found:
        spellings[class_key(place.label)][tidy(place.label) or place.label] += len(photos)
    for counts in spellings.values():
        if len(counts) > 1:
            notes.append(f"These were taken for one class: {', '.join(map(repr, sorted(counts)))}")
    return {
        place.label: max(
            sorted(counts := spellings[class_key(place.label)]), key=counts.__getitem__
        )
        for place, _ in found
    }
