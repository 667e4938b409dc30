"""Get one file, from the first address that serves the right bytes."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import pooch

from vislib.errors import VislibError

STALL_SECONDS = 30.0


@dataclass(frozen=True)
class RemoteFile:
    name: str
    sha256: str | None
    addresses: tuple[str, ...]
    check: Callable[[Path], object] = lambda path: None  # raises ValueError if the content is wrong

    def verify(self, path: Path) -> None:
        if self.sha256 and pooch.file_hash(path) != self.sha256:
            raise ValueError("wrong checksum")
        self.check(path)


def is_whole(path: Path, md5: str) -> bool:
    return path.is_file() and pooch.file_hash(path, "md5") == md5


def fetch(remote: RemoteFile, folder: Path) -> Path:
    """Return the file in `folder`, downloading it unless a good copy is there already."""
    path = folder / remote.name
    failures = []
    if path.exists():
        try:
            remote.verify(path)
            return path
        except ValueError as error:
            failures.append(f"  {path}: incomplete or another file ({error})")
            print(failures[-1].strip(), file=sys.stderr)
    folder.mkdir(parents=True, exist_ok=True)
    download = pooch.HTTPDownloader(progressbar=True, timeout=STALL_SECONDS, chunk_size=2**16)
    for address in remote.addresses:
        print(f"Downloading {address}", file=sys.stderr)
        try:
            with TemporaryDirectory(dir=folder) as scratch:  # so that only a good file is kept
                draft = Path(scratch, remote.name)
                download(address, str(draft), None)
                remote.verify(draft)
                return draft.replace(path)
        except (OSError, ValueError) as error:
            failures.append(f"  {address}: {error}")
    raise VislibError(
        "\n".join(
            [
                f"Could not download {remote.name}:",
                *failures,
                f"Fetch it from one of these addresses by hand and put it in {folder}",
                "With no network, set VISLIB_PRACTICE=1 to work on generated practice data.",
            ]
        )
    )
