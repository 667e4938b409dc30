"""MNIST (Yann LeCun, Corinna Cortes and Christopher Burges), laid out as torchvision expects it."""

import gzip
from pathlib import Path

from vislib.downloads.fetch import RemoteFile, fetch
from vislib.downloads.keep import is_whole, put

MIRRORS = (
    "https://ossci-datasets.s3.amazonaws.com/mnist/",
    "https://storage.googleapis.com/cvdf-datasets/mnist/",
)
CHECKSUMS = {  # the SHA-256 of each archive, and the MD5 of what it holds
    "train-images-idx3-ubyte": (
        "440fcabf73cc546fa21475e81ea370265605f56be210a4024d2ca8f203523609",
        "6bbc9ace898e44ae57da46a324031adb",
    ),
    "train-labels-idx1-ubyte": (
        "3552534a0a558bbed6aed32b30c495cca23d567ec52cac8be1a0730e8010255c",
        "a25bea736e30d166cdddb491f175f624",
    ),
    "t10k-images-idx3-ubyte": (
        "8d422c7b0a1c1c79245a5bcf07fe86e33eeafee792b84584aec276f5a2dbc4e6",
        "2646ac647ad5339dbf082846283269ea",
    ),
    "t10k-labels-idx1-ubyte": (
        "f7ae60f92e00ec6debd23a6088c31dbd2371eca3ffa0defaefb259924204aec6",
        "27ae3e4e09519cfbb04c329615203637",
    ),
}


def has_mnist(folder: Path) -> bool:
    raw = folder / "MNIST" / "raw"
    return all(is_whole(raw / name, md5) for name, (_, md5) in CHECKSUMS.items())


def download_mnist(folder: Path) -> Path:
    """Make sure that `folder` holds every file of MNIST, undamaged."""
    raw = folder / "MNIST" / "raw"
    for name, (sha256, md5) in CHECKSUMS.items():
        if not is_whole(raw / name, md5):
            remote = RemoteFile(f"{name}.gz", sha256, tuple(f"{at}{name}.gz" for at in MIRRORS))
            # torchvision's own download leaves the archives in `raw`.
            archive = fetch(remote, raw if (raw / remote.name).exists() else folder)
            put(raw / name, gzip.decompress(archive.read_bytes()))
    return raw
