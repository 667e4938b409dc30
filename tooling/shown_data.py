"""The data sets that a page may show, and how to find a record's pictures in each.

Nothing here downloads, or writes in the data folder. A picture counts only if it has the recorded
hash, so neither a damaged file nor practice data can pass for the real thing.
"""

import gzip
import hashlib
import pickle
import tarfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from vislib.downloads import cifar10, weather

DAMAGE = (OSError, EOFError, ValueError, tarfile.TarError, zlib.error)


def cifar10_files(folder: Path) -> Iterator[bytes]:
    for name in cifar10.CHECKSUMS:
        with suppress(*DAMAGE):
            yield (folder / name).read_bytes()
    with suppress(*DAMAGE), tarfile.open(folder / cifar10.ARCHIVE.name) as archive:
        for member in archive:
            if member.name in cifar10.CHECKSUMS and (content := archive.extractfile(member)):
                yield content.read()


def cifar10_pictures(folder: Path, wanted: list[str], scratch: Path) -> Iterator[np.ndarray]:
    for content in cifar10_files(folder):
        # A pickle can hold code, so only the publisher's own bytes are opened.
        if hashlib.md5(content).hexdigest() in cifar10.CHECKSUMS.values():
            rows = pickle.loads(content, encoding="latin1").get("data", [])
            yield from np.reshape(rows, (-1, 3, 32, 32))


def mnist_pictures(folder: Path, wanted: list[str], scratch: Path) -> Iterator[np.ndarray]:
    for pattern in ("MNIST/raw/*-images-idx3-ubyte*", "*-images-idx3-ubyte.gz"):
        for path in sorted(folder.glob(pattern)):
            with suppress(*DAMAGE):
                content = path.read_bytes()
                content = gzip.decompress(content) if path.suffix == ".gz" else content
                yield from np.frombuffer(content, np.uint8, offset=16).reshape(-1, 28, 28)


def weather_pictures(folder: Path, wanted: list[str], scratch: Path) -> Iterator[Path]:
    """By name, since copies of the data differ in size. The zip has any that a reader removed."""
    names = {one.rpartition(" ")[0] for one in wanted}
    yield from (path for name in names if (path := folder / "weather" / name).is_file())
    with suppress(*DAMAGE):
        photos = weather.read_archive(folder / weather.ARCHIVE.name)
        for name in names & photos.keys():
            (scratch / name).parent.mkdir(exist_ok=True)
            (scratch / name).write_bytes(photos[name])
            yield scratch / name


class Source(NamedTuple):
    files: tuple[str, ...]  # patterns for all that it reads in the data folder
    pictures: Callable[[Path, list[str], Path], Iterator[Any]]


# The built pages get published, so list only data that may be reposted. The makers of Penn-Fudan
# forbid that.
MAY_BE_SHOWN = {
    "cifar10": Source((f"{cifar10.FOLDER}/*", cifar10.ARCHIVE.name), cifar10_pictures),
    "mnist": Source(("MNIST/raw/*", "*-ubyte.gz"), mnist_pictures),
    "weather": Source(("weather/*/*", weather.ARCHIVE.name), weather_pictures),
}


def files_on_disk(name: str, folder: Path) -> list[Path]:
    patterns = MAY_BE_SHOWN[name].files if name in MAY_BE_SHOWN else ()
    return sorted(path for pattern in patterns for path in folder.glob(pattern) if path.is_file())


def find_pictures(name: str, wanted: list[str], folder: Path, scratch: Path) -> list[Any] | None:
    """The wanted pictures in order, or None unless every one of them is there."""
    from course.gallery import identify

    found, missing = {}, set(wanted)
    for picture in MAY_BE_SHOWN[name].pictures(folder, wanted, scratch):
        with suppress(OSError):
            if (identity := identify(picture)) in missing:
                found[identity] = picture
                missing.remove(identity)
        if not missing:
            return [found[identity] for identity in wanted]
    return None
