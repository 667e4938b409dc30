"""Get one file, from the quickest address that serves the right bytes."""

import errno
import sys
from collections.abc import Callable
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from tempfile import TemporaryDirectory
from time import monotonic, sleep
from urllib.error import URLError

import pooch

from vislib.downloads.keep import free_name
from vislib.downloads.mirror import Mirror, describe
from vislib.errors import VislibError
from vislib.files import write_together

QUICK = 250_000  # bytes a second: enough not to look for a better mirror
TRIES = 4  # in a row that get no further
PAUSE_SECONDS = 2.0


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


def report(failures: dict[str, str], place: str, cause: object) -> None:
    """A server wrote part of the cause, so it loses whatever could steer a terminal."""
    text = "".join(filter(str.isprintable, " ".join(str(cause).split())))
    failures[place] = f"  {place}: {text[:300]}"
    print(failures[place], file=sys.stderr)


def download(remote: RemoteFile, mirrors: list[Mirror], draft: Path, log: dict[str, str]) -> bool:
    """Go from mirror to mirror until `draft` passes its check, or every one is given up."""
    while alive := [each for each in mirrors if each.setbacks < TRIES]:
        mirror = max(alive, key=lambda each: min(each.speed, QUICK))  # a tie keeps their order
        # Leave only for one that may be twice as quick: the slow line may be the reader's own.
        rival = max((each.speed for each in alive if each is not mirror), default=0)
        since, before = monotonic(), len(mirror.received)
        sleep(PAUSE_SECONDS * mirror.setbacks)
        print(f"Downloading {mirror.address}", file=sys.stderr)
        try:
            if not mirror.receive(slowest=min(QUICK, rival / 2)):
                report(log, mirror.address, f"only {mirror.speed / 1000:.0f} kB/s")
                continue
            draft.write_bytes(mirror.received)
            remote.verify(draft)
            return True
        except (OSError, HTTPException) as error:
            if getattr(error, "errno", None) == errno.ENOSPC:  # no mirror can mend a full disk
                raise
            cause, refused = getattr(error, "reason", None) or error, isinstance(error, URLError)
        except ValueError as error:
            cause, refused = f"{error}: {describe(mirror.received, mirror.kind)}", False
            if mirror.total is not None:  # with no stated length, a cut looks like the end
                mirror.received.clear()
        report(log, mirror.address, cause)
        size = len(mirror.received)
        mirror.speed = max((size - before) / (monotonic() - since + 1), 1000)  # above any drip
        mirror.setbacks = 1 if size > mirror.furthest else mirror.setbacks + 1
        mirror.furthest = max(mirror.furthest, size, before)
        if not mirror.furthest:  # nothing of use has ever come from it
            mirror.setbacks = TRIES
        if mirror.setbacks == TRIES and not refused:  # a dead line is no fault of the bytes
            mirror.received.clear()
    return False


def fetch(remote: RemoteFile, folder: Path) -> Path:
    """Return a good copy in `folder`. If another file has its name, ours gets a number in front."""
    failures: dict[str, str] = {}
    for path in filter(Path.is_file, [folder / remote.name, *folder.glob(f"[0-9]*-{remote.name}")]):
        try:
            remote.verify(path)
            return path
        except ValueError as error:
            report(failures, str(path), f"incomplete or another file ({error}), left as it is")
    folder.mkdir(parents=True, exist_ok=True)
    parts = {at: folder / f".{pooch.utils.unique_file_name(at)}.part" for at in remote.addresses}
    saved = {address: part.read_bytes() for address, part in parts.items() if part.exists()}
    mirrors = [Mirror(address, bytearray(saved.pop(address, b""))) for address in parts]
    mirrors.sort(key=lambda mirror: -len(mirror.received))  # carry on where the last run stopped
    try:
        with TemporaryDirectory(dir=folder) as scratch:  # so that only a good file is kept
            if download(remote, mirrors, draft := Path(scratch, remote.name), failures):
                mirrors.clear()
                return draft.rename(free_name(folder / remote.name))
    finally:  # after Ctrl-C or a dead line, keep what has come for the next run
        kept = {parts[each.address]: bytes(each.received) for each in mirrors if each.received}
        write_together(kept)
        for part in set(parts.values()) - set(kept):
            part.unlink(missing_ok=True)
    raise VislibError(
        "\n".join([f"Could not download {remote.name}:", *failures.values()])
        + f"\nFetch it from one of these addresses by hand and put it in {folder}"
        + "\nWith no network, set VISLIB_PRACTICE=1 to work on generated practice data."
    )
