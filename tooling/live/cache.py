"""Keep what is slow to make in `_build/live`, until the files that it was made from change."""

import hashlib
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from filelock import FileLock

from tooling import chapters

CACHE = chapters.ROOT / "_build" / "live"


def cached_folder(name: str, sources: Iterable[Path], fill: Callable[[Path], None]) -> Path:
    folder = CACHE / name
    stamp = folder / "made-from.txt"
    key = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(sources))).hexdigest()
    with FileLock(CACHE / f"{name}.lock"):
        if not (stamp.exists() and stamp.read_text(encoding="ascii") == key):
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            stamp.write_text(key, encoding="ascii")  # last, so that half a job is done again
    return folder
