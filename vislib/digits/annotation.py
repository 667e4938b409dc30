"""Draw a reading on its photo."""

import io
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from vislib.digits.reader import Reading
from vislib.errors import VislibError
from vislib.files import from_home, refuse_existing, write_whole
from vislib.images import load_image

SURE, DOUBTFUL = "#0072B2", "#D55E00"


def annotate(picture: Image.Image, reading: Reading) -> Image.Image:
    """Box each digit and label it with its confidence. Doubtful ones are orange, with a "!"."""
    digits = reading.digits
    heights = sorted(digit.box[3] - digit.box[1] for digit in digits) or [60]
    zoom = max(1, min(round(60 / heights[len(heights) // 2]), 4000 // max(picture.size)))
    drawing = picture.convert("RGB").resize((picture.width * zoom, picture.height * zoom))
    size = max(10, zoom * heights[len(heights) // 2] // 4)
    pen, font = ImageDraw.Draw(drawing), ImageFont.load_default(size)
    for digit in digits:
        left, top, right, bottom = (zoom * side for side in digit.box)
        sure = digit.confidence >= 0.8
        colour, mark = (SURE, ":") if sure else (DOUBTFUL, "!")
        pen.rectangle((left, top, right, bottom), outline=colour, width=max(1, size // 10))
        text = f"{digit.label}{mark} {digit.confidence:.0%}"
        corner = (left, max(0, top - 1.2 * size))
        pen.rectangle(pen.textbbox(corner, text, font, stroke_width=2), fill=colour)
        pen.text(corner, text, "white", font)
    return drawing


def save_annotated(photo: Path, reading: Reading, out: Path) -> None:
    refuse_existing(out := from_home(out))
    kind = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}.get(out.suffix.lower())
    if kind is None:
        raise VislibError(f"{out}: the drawing's name must end in .png or .jpg")
    content = io.BytesIO()
    annotate(load_image(photo), reading).save(content, kind, compress_level=1)
    write_whole(out, content.getvalue())
