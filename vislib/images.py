"""Turn any ordinary image file into an upright, 8-bit RGB picture."""

import io
import os
import struct
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageStat, UnidentifiedImageError

from vislib.errors import VislibError
from vislib.files import from_home

MAX_PIXELS = 250_000_000  # the largest phone cameras take 200 million
FORMATS = ["JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF", "PPM", "ICO", "JPEG2000", "AVIF", "HEIF"]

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
    ".heic", ".heif", ".avif", ".ppm", ".pgm", ".jp2",
}  # fmt: skip

Image.init()
pillow_heif.register_heif_opener()
FORMATS = [name for name in FORMATS if name in Image.OPEN]  # a build of Pillow may lack one
if Image.MAX_IMAGE_PIXELS:  # Pillow's own limit would refuse those cameras' photos
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)


def load_image(path: str | os.PathLike[str], *, at_least: int | None = None) -> Image.Image:
    """Read a picture by its content, whatever its name, as a viewer would show it.

    With `at_least`, a large JPEG or HEIC may come back shrunk, with both sides at least that many
    pixels. That is many times quicker when the picture is about to be made small anyway. The
    picture's `info["full_size"]` is the size that it would have had.
    """
    too_large = f"{path}: the picture has more than {MAX_PIXELS:,} pixels, which is the limit"
    place = from_home(path)
    try:
        with place.open("rb") as file:
            image = Image.open(file, formats=FORMATS)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            full_size = image.size
            if at_least and image.format in ("JPEG", "MPO", "HEIF"):
                image.draft(None, (at_least, at_least))
            shrunk = image.size != full_size
            image.load()
            turn = UPRIGHT.get(_orientation(image))
            picture = _to_rgb(image)
            if picture is image and turn is None:  # still tied to its file, decoder and tags
                picture = image.copy()
    except Image.DecompressionBombError:
        raise VislibError(too_large) from None
    except FileNotFoundError:
        raise VislibError(f"{path}: No such file. Looked for {place.absolute()}") from None
    except UnidentifiedImageError:
        raise VislibError(f"{path}: empty, or not a picture in a format that we read") from None
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError) as error:
        cause = getattr(error, "strerror", None) or f"damaged or cut short ({str(error).strip()})"
        raise VislibError(f"{path}: {cause}") from error
    if turn is not None:
        before, picture = picture.size, picture.transpose(turn)
        full_size = full_size if picture.size == before else full_size[::-1]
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
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError):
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
    # 32-bit files do not say which value is white, so take the first usual one that fits.
    usual = {"F": [1, 255, 65535], "I": [255, 65535]}.get(image.mode, [65535])
    brightest = float(values.max())
    white = next(value for value in [*usual, brightest] if value >= brightest)
    grey = Image.fromarray((values * (255 / white)).clip(0, 255).round().astype(np.uint8))
    if "transparency" in image.info:
        grey.putalpha(Image.fromarray(values != image.info["transparency"]))
    return grey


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
