"""Where data lives, which files a folder holds, and how to write one without leaving half."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from vislib.errors import VislibError

PathLike = str | os.PathLike[str]
CLUTTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini", "@eadir", "$recycle.bin"}


def from_home(path: PathLike) -> Path:
    """Expand a leading `~`. `Path.expanduser` would refuse a file that is named "~draft.jpg"."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


def data_folder() -> Path:
    """`VISLIB_DATA` if set, else `data/` in a checkout of the book, else the user's cache."""
    if chosen := os.environ.get("VISLIB_DATA"):
        return Path(chosen).expanduser()
    checkout = Path(__file__).resolve().parent.parent
    if (checkout / "_toc.yml").exists():
        return checkout / "data"
    import pooch  # slow to import

    return Path(pooch.os_cache("vislib"))


def visible_entries(folder: Path) -> list[Path]:
    """A folder's contents in order of name, without what operating systems and Jupyter add."""
    names = sorted(entry.name for entry in folder.iterdir())
    return [folder / name for name in names if name[0] != "." and name.lower() not in CLUTTER]


def files_under(folder: Path, visited: set[Path] | None = None) -> Iterator[Path]:
    """Every visible file at any depth. Links are followed, but never round in a circle."""
    visited = set() if visited is None else visited
    if (place := folder.resolve()) in visited:
        return
    visited.add(place)
    for entry in visible_entries(folder):
        if entry.is_dir():
            yield from files_under(entry, visited)
        elif entry.is_file() or not entry.exists():  # a broken link is a missing file, worth naming
            yield entry


def refuse_existing(path: PathLike) -> None:
    if os.path.lexists(from_home(path)):
        raise VislibError(f"{path} already exists. Choose another name, or delete it.")


def write_together(files: Mapping[Path, bytes]) -> None:
    """Write a draft of every file before replacing any, so that a full disk spares the old ones."""
    drafts = {path: path.with_name(path.name + ".partial") for path in files}
    for path in files:
        path.parent.mkdir(parents=True, exist_ok=True)
    try:
        for path, draft in drafts.items():
            with draft.open("wb") as file:
                file.write(files[path])
                file.flush()
                os.fsync(file.fileno())
        for path, draft in drafts.items():
            draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error  # name the file
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """Replace `path` in one step, so that a kill or a full disk leaves the old file as it was."""
    write_together({path: content})
