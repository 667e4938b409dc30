"""Put files in the data folder without harming what is there."""

import sys
from itertools import chain, count
from pathlib import Path

import pooch

from vislib.files import write_whole


def is_whole(path: Path, md5: str) -> bool:
    return path.is_file() and pooch.file_hash(path, "md5") == md5


def free_name(path: Path) -> Path:
    names = chain([path], (path.with_name(f"{number}-{path.name}") for number in count(2)))
    return next(name for name in names if not name.exists(follow_symlinks=False))


def put(path: Path, content: bytes) -> None:
    """Write a file that must have this name. A different one there may be the reader's work."""
    if not path.is_file() or path.read_bytes() != content:
        if (aside := free_name(path)) != path:
            print(f"{path} is not the original: kept as {path.rename(aside).name}", file=sys.stderr)
        write_whole(path, content)
