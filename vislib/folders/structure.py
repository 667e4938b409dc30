"""Tell class folders from split folders, by what they hold. Where that is in doubt, refuse."""

from collections import Counter
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from vislib.folders.names import class_key, name_splits, says_unlabelled, split_in


class UnclearError(Exception):
    """The message completes a sentence that begins with the folder's name."""


class Place(NamedTuple):
    label: str
    split: str | None


class Tree:
    """A folder, with its own photos and its subfolders."""

    def __init__(self, path: Path) -> None:
        self.path, self.name = path, path.name
        self.own: list[Path] = []
        self.inside: dict[str, Tree] = {}

    def below(self, parts: tuple[str, ...]) -> "Tree":
        if not parts:
            return self
        if parts[0] not in self.inside:
            self.inside[parts[0]] = Tree(self.path / parts[0])
        return self.inside[parts[0]].below(parts[1:])

    def photos(self) -> list[Path]:
        return self.own + [photo for one in self.inside.values() for photo in one.photos()]

    def filled(self) -> list["Tree"]:
        return [one for one in self.inside.values() if one.photos()]

    def unwrapped(self) -> "Tree":
        """Pass through folders that hold just one other, as a zip leaves them."""
        filled = self.filled()
        return filled[0].unwrapped() if len(filled) == 1 and filled[0].filled() else self

    def branches(self) -> list["Tree"]:
        """The subfolders with photos that might be classes or splits."""
        return self.unwrapped().filled()

    def is_divided(self) -> bool:
        """Whether its photos are sorted into several subfolders, bar the odd stray."""
        return len(self.branches()) > 1 and len(self.own) < len(self.photos()) / 4


def find_classes(root: Tree) -> list[tuple[Place, list[Path]]]:
    """Each class of each split, with its photos. A photo that is left out is in no class."""
    if splits := _split_folders(root.filled()):  # before unwrapping, as `test` may be empty
        return _classes_in_splits(root, splits)
    root = root.unwrapped()
    if splits := _split_folders([*root.inside.values()]):
        return _classes_in_splits(root, splits)
    if any(name_splits([*one.unwrapped().inside]) for one in root.filled()):
        return [found for one in root.inside.values() for found in _splits_in_class(one)]
    _check_classes(root)
    return [(Place(one.name, None), one.photos()) for one in root.inside.values()]


def _split_folders(folders: list[Tree]) -> dict[str, str]:
    splits = name_splits([one.name for one in folders])
    for split, count in Counter(splits.values()).items():
        if count > 1:
            twins = " and ".join(repr(name) for name in splits if splits[name] == split)
            raise UnclearError(f"{twins} could each be the {split} photos. Merge them, or move one")
    return splits


def _classes_in_splits(root: Tree, splits: dict[str, str]) -> list[tuple[Place, list[Path]]]:
    training = next(root.inside[name] for name in splits if splits[name] == "train").unwrapped()
    if not training.filled():
        raise UnclearError(
            f"it has no class folders in {training.name!r}, which may be a class or a split. "
            "If it is a class, rename it"
        )
    _check_classes(training)
    known = {class_key(name) for name in training.inside}
    for other in root.filled():
        labelled = known & {class_key(one.name) for one in [other, *other.branches()]}
        if other.name not in splits and (labelled or other.is_divided()):
            raise UnclearError(
                f"{other.name!r} holds classes, but is not one of train, val and test. "
                "Rename it, merge it with one of them, or move it away"
            )
    found = []
    for name, split in splits.items():
        folders = [*root.inside[name].unwrapped().inside.values()]
        # `ImageFolder` makes people put unlabelled photos in a folder too.
        if len(folders) > 1 or known & {class_key(one.name) for one in folders}:
            found += [(Place(one.name, split), one.photos()) for one in folders]
        elif folders and not _is_plain(folders[0].name, name):
            found.append((Place(folders[0].name, split), folders[0].photos()))
    return found


def _is_plain(name: str, parent: str) -> bool:
    return says_unlabelled(name) or name == parent or name.lower() in ("images", "photos", "all")


def _splits_in_class(folder: Tree) -> list[tuple[Place, list[Path]]]:
    """For `rain/train` and `rain/test`. A class may lack a split, but holds nothing else."""
    inside = folder.unwrapped()
    splits = _split_folders([*inside.inside.values()])
    splits = splits or {name: "train" for name in inside.inside if split_in(name) == ("train", "")}
    found = [(Place(folder.name, splits[name]), inside.inside[name].photos()) for name in splits]
    if strays := sorted({*folder.photos()} - {photo for _, some in found for photo in some}):
        raise UnclearError(
            f"its classes are divided into splits, but {strays[0]} is in none. Move it into one"
        )
    return found or [(Place(folder.name, "train"), [])]


def _check_classes(root: Tree) -> None:
    """Refuse these subfolders if any of them may be something other than a class."""
    folders = root.filled()
    for one in folders:
        named = split_in(one.name) in (("validation", ""), ("test", ""))
        # `train` may stand beside `bus`, and `valid` beside `invalid`.
        named &= one.name.lower() != "valid"
        if named or (split_in(one.name) and one.is_divided()):
            raise UnclearError(
                f"{one.path} may be a class or a split. If it is a class, rename it. A split needs "
                "a train folder and a val or test folder beside each other"
            )
        if says_unlabelled(one.name):
            raise UnclearError(
                f"{one.path} may be a class, or photos with no label. Rename it, or move it away"
            )
    nested = {one: {class_key(sub.name) for sub in one.branches()} for one in folders}
    nested = {one: names for one, names in nested.items() if names}
    for first, second in combinations(nested, 2):
        # A lone `images` in each class is only a wrapper.
        if (shared := nested[first] & nested[second]) and len(nested[first] | nested[second]) > 1:
            raise UnclearError(
                f"{first.name!r} and {second.name!r} both hold {min(shared)!r}, so they may be "
                "splits or classes. Name splits train, val and test. In a class, put the photos "
                "together, or give its subfolders names of their own"
            )
    names = {class_key(one.name) for one in folders}
    flat = [one for one in folders if not one.branches()]
    for one, inner in nested.items():
        if (flat and one.is_divided()) or inner & (names - {class_key(one.name)}):
            raise UnclearError(
                f"{one.path} holds folders, unlike those beside it, so it may be a class or a "
                "folder of classes. Name it on its own, move it away, or put its photos together"
            )
