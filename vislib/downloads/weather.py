"""The Multi-class Weather Dataset (Gbeminiyi Ajayi, 2018, CC BY 4.0), sorted into class folders."""

import io
import re
import zipfile
import zlib
from collections import Counter
from pathlib import Path
from typing import IO

from vislib.downloads.fetch import RemoteFile, fetch
from vislib.files import write_whole

CLASSES = ("cloudy", "rain", "shine", "sunrise")
FEWEST = 200  # the smallest class has 215 photos
MAX_BYTES = 500_000_000  # five times the real size
PHOTO_NAME = re.compile(rf"(?:.*[/\\])?(({'|'.join(CLASSES)})[\w ()-]*\.\w+)")


def read_archive(archive: Path | IO[bytes], wrapped: bool = False) -> dict[str, bytes]:
    """Each photo's bytes, under "class/name". Raises ValueError unless the data set is all there.

    The publisher gives no checksum, so this checks the contents. A zip has a CRC for each member.
    """
    photos = {}
    try:
        with zipfile.ZipFile(archive) as opened:
            if sum(member.file_size for member in opened.infolist()) > MAX_BYTES:
                raise ValueError("far too large")
            for name in opened.namelist():
                if name.split("/")[-1] == ARCHIVE.name and not wrapped:  # from "Download all"
                    return read_archive(io.BytesIO(opened.read(name)), wrapped=True)
                # The folders in a member's name are dropped, so none can climb out of ours.
                if match := PHOTO_NAME.fullmatch(name):
                    photos[f"{match[2]}/{match[1]}"] = opened.read(name)
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ValueError("not a whole zip file") from error
    counts = Counter(name.split("/")[0] for name in photos)
    if any(counts[name] < FEWEST for name in CLASSES):
        raise ValueError("photos are missing")
    return photos


ARCHIVE = RemoteFile(
    name="dataset2.zip",
    sha256=None,
    addresses=(
        "https://data.mendeley.com/public-files/datasets/4drtyfjtfy/files/"
        "a03e6097-f7fb-4e1a-9c6a-8923c6a0d3e0/file_downloaded",
    ),
    check=read_archive,
)


def has_weather(folder: Path) -> bool:
    """Whether every photo that was unpacked is still there, at its size."""
    record = folder / "weather" / ".unpacked"
    if not record.exists():
        return False
    lines = record.read_text(encoding="utf-8").splitlines()
    files = [(record.parent / name, size) for size, _, name in (x.partition(" ") for x in lines)]
    return all(path.is_file() and str(path.stat().st_size) == size for path, size in files)


def download_weather(folder: Path) -> Path:
    """Make sure that `folder` holds `weather/CLASS/PHOTO`, with every file's bytes unchanged."""
    if not has_weather(folder):
        photos = read_archive(fetch(ARCHIVE, folder))
        for name, content in photos.items():
            (folder / "weather" / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / "weather" / name).write_bytes(content)
        record = "".join(f"{len(content)} {name}\n" for name, content in photos.items())
        write_whole(folder / "weather" / ".unpacked", record.encode())
    return folder / "weather"
