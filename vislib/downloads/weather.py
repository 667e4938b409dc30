"""The Multi-class Weather Dataset (Gbeminiyi Ajayi, 2018, CC BY 4.0), sorted into class folders."""

import io
import re
import zipfile
import zlib
from collections import Counter
from hashlib import sha256
from pathlib import Path
from typing import IO

from vislib.downloads.fetch import RemoteFile, fetch
from vislib.files import files_under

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
    """Whether the photos were all unpacked. From then on they are the reader's to change."""
    return (folder / "weather" / ".unpacked").exists()


def download_weather(folder: Path) -> Path:
    """Unpack the photos into `folder/weather/CLASS/`, once, with every file's bytes unchanged."""
    weather = folder / "weather"
    if has_weather(folder):
        return weather
    photos = read_archive(fetch(ARCHIVE, folder))
    weather.mkdir(exist_ok=True)
    # An unpacking may have been interrupted, and the reader may have moved or renamed photos since.
    moved = set(filter(Path.is_file, files_under(weather))) - {weather / name for name in photos}
    seen = {path.name for path in moved} | {sha256(path.read_bytes()).digest() for path in moved}
    for name, content in photos.items():
        path = weather / name
        if path.is_file():  # finishing a file that was cut short loses none of its bytes
            wanted = path.stat().st_size < len(content) and content.startswith(path.read_bytes())
        else:
            wanted = not (path.is_symlink() or seen & {path.name, sha256(content).digest()})
        if wanted:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(content)
    (weather / ".unpacked").touch()
    return weather
