"""Turn any ordinary image file into an upright, 8-bit RGB picture."""

import io
import os
import struct
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import batched
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageStat, UnidentifiedImageError

from vislib.errors import VislibError
from vislib.files import PathLike, from_home

MAX_PIXELS = 250_000_000  # the largest phone cameras take 200 million
FORMATS = [
    "JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "PPM", "ICO", "JPEG2000", "AVIF", "HEIF",
    "PCX", "PSD", "QOI", "SGI", "DDS", "SUN", "TGA",  # TGA has no signature, so it comes last
]  # fmt: skip
DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, IndexError)  # Pillow's for it

# A camera stores pixels as its sensor saw them, with a tag that says how it was held.
UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}

# Names that promise a picture. A file with any other name is one only if its content says so.
SUFFIXES = {
    ".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".gif", ".webp", ".bmp", ".tif", ".tiff",
    ".heic", ".heif", ".avif", ".ppm", ".pgm", ".jp2", ".tga", ".pcx", ".psd",
    # We cannot read these, and should say so.
    ".jxl", ".exr", ".cr2", ".cr3", ".arw", ".raf", ".orf", ".rw2",
}  # fmt: skip

Image.init()
pillow_heif.register_heif_opener()
FORMATS = [name for name in FORMATS if name in Image.OPEN]  # a build of Pillow may lack one
if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit would refuse those cameras' photos
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def load_image(
    path: PathLike | Image.Image | BinaryIO, *, at_least: int | None = None
) -> Image.Image:
    """Read a picture by its content, whatever its name, as a viewer would show it.

    It also takes an open file, or a Pillow picture, which then gives the same result as its file.
    With `at_least`, a large JPEG or HEIC may come back shrunk, with both sides at least that many
    pixels. That is many times quicker when the picture is about to be made small anyway. The
    picture's `info["full_size"]` is the size that it would have had.
    """
    if isinstance(path, Image.Image):
        return _as_shown(path, path.size)
    name = path if isinstance(path, str | os.PathLike) else "the file"
    try:
        with ExitStack() as opened:
            if isinstance(path, str | os.PathLike):
                path = opened.enter_context(from_home(path).open("rb"))
            image = Image.open(path, formats=FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            full_size = image.size
            if at_least and image.format in ("JPEG", "MPO", "HEIF"):
                image.draft(None, (at_least, at_least))
            return _as_shown(image, full_size)
    except Image.DecompressionBombError:
        raise VislibError(
            f"{name}: the picture has more than {MAX_PIXELS:,} pixels, which is the limit"
        ) from None
    except FileNotFoundError as error:
        place = Path(error.filename).absolute()
        raise VislibError(f"{name}: No such file. Looked for {place}") from None
    except UnidentifiedImageError:
        raise VislibError(f"{name}: empty, or not a picture in a format that we read") from None
    except DAMAGE as error:
        cause = getattr(error, "strerror", None) or f"damaged or cut short ({str(error).strip()})"
        raise VislibError(f"{name}: {cause}") from error


def _as_shown(image: Image.Image, full_size: tuple[int, int]) -> Image.Image:
    shrunk = image.size != full_size
    image.load()
    turn, picture = UPRIGHT.get(_orientation(image)), _to_rgb(image)
    if turn is not None:
        before, picture = picture.size, picture.transpose(turn)
        full_size = full_size if picture.size == before else full_size[::-1]
    elif picture is image:  # still tied to its file, decoder and tags
        picture = image.copy()
    # No other tags, so that nothing downstream can turn it a second time.
    picture.info = {"full_size": full_size if shrunk else picture.size}
    return picture


def read_in_batches[Item, Result](
    read: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[list[tuple[Item, Result | VislibError]]]:
    """Each item with what `read` made of it, or its error. Decoders run side by side in threads."""

    def attempt(item: Item) -> tuple[Item, Result | VislibError]:
        try:
            return item, read(item)
        except VislibError as error:
            return item, error

    with ThreadPoolExecutor(min(8, os.process_cpu_count() or 1)) as readers:
        for batch in batched(items, 16, strict=False):
            yield list(readers.map(attempt, batch))


def is_picture(path: Path) -> bool:
    """Whether a file is meant as a picture, damaged or not. This reads at most its header."""
    if path.suffix.lower() in SUFFIXES:
        return True
    try:
        with Image.open(path, formats=FORMATS):
            return True
    except Image.DecompressionBombError:
        return True
    except DAMAGE:
        return False


def _orientation(image: Image.Image) -> int:
    try:
        return image.getexif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, struct.error):
        return 1  # the notes are damaged, but the pixels are whole


def _to_rgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode[0] in "IF":
        image = _to_eight_bits(image)
    opacity = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        opacity = image.getchannel("A")
    if image.mode not in ("RGB", "CMYK", "L"):
        image = image.convert("RGB")
    if profile:
        image = _to_standard_colours(image, profile)
    if image.mode != "RGB":
        image = image.convert("RGB")
    return image if opacity is None else _on_background(image, opacity)


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Scale deep grey values down; Pillow's own conversion would clip them to white."""
    values = np.nan_to_num(np.asarray(image, dtype=np.float32), posinf=0, neginf=0)
    black, white = _range_of(values, is_float=image.mode == "F")
    scaled = (values - black) * (255 / (white - black))
    grey = Image.fromarray(scaled.clip(0, 255).round().astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


def _range_of(values: np.ndarray, is_float: bool) -> tuple[float, float]:
    """Deep files do not say which value is white, so take the first usual one that fits."""
    darkest, brightest = np.percentile(values, [0.1, 99.9]) if is_float else (0, values.max())
    if is_float and darkest < -0.1 * brightest:  # normalised about zero
        return darkest, max(brightest, -darkest)
    if is_float and brightest < 16:
        return 0, 1 if brightest < 1.25 else brightest
    if not (is_float or (values % 257).any()):  # 8 bits that were stretched to 16, however dark
        return 0, max(65535, brightest)
    slack = 1.1 if is_float else 1  # arithmetic overshoots a little, and a sensor cannot
    usual = [2**bits - 1 for bits in (8, 10, 12, 14, 16)]
    return 0, next((white for white in usual if white * slack >= brightest), brightest)


def _to_standard_colours(image: Image.Image, profile: bytes) -> Image.Image:
    """Phones and printers attach a profile that says which colours their numbers mean."""
    try:
        source = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if "sRGB" in ImageCms.getProfileDescription(source):
            return image
        standard = ImageCms.createProfile("sRGB")
        return ImageCms.profileToProfile(image, source, standard, outputMode="RGB") or image
    except (OSError, ImageCms.PyCMSError):
        return image  # viewers also ignore a profile that is broken or does not fit


def _on_background(image: Image.Image, opacity: Image.Image) -> Image.Image:
    """Lay the picture on white, unless it is white itself and would vanish."""
    visible = ImageStat.Stat(image, mask=opacity)
    all_pale = visible.count[0] > 0 and min(darkest for darkest, _ in visible.extrema) > 220
    background = Image.new("RGB", image.size, "black" if all_pale else "white")
    background.paste(image, mask=opacity)
    return background
