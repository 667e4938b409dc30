"""Draw the marks that are not digits: signs and letters, by pen and in type."""

from functools import cache
from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from vislib.digits.blobs import cropped
from vislib.pen import draw_strokes

# In the stroke codes of `vislib.pen`.
SIGNS = {
    "+": ["04 94|40 49", "05 94|50 49", "15 85|50 59", "04 94|41 48"],
    "×": ["00 99|90 09", "11 99|90 08", "01 98|81 18"],
    "(": ["30 12 05 17 39", "40 12 04 17 49", "30 03 06 29", "40 13 07 29"],
    ")": ["00 22 35 27 09", "00 32 44 37 09", "10 33 36 09", "20 42 36 09"],
    "=": ["03 93|06 96", "03 83|16 96", "02 92|07 97", "14 83|06 96", "13 73|06 96"],
    "-": ["04 94", "04 44 94", "05 44 94"],
}
# O, I, l, S, g and q are missing, since only their neighbours tell them from digits.
LETTERS = {
    "A": ["09 50|50 99|26 76", "09 22 50 72 89|05 95"], "a": ["81 40 04 28 66 81|81 87 99"],
    "B": ["00 09|00 61 63 14|14 75 88 09"], "b": ["00 09|06 44 76 68 29 08"],
    "C": ["91 50 12 05 28 59 98"], "D": ["10 19|00 61 94 77 09"],
    "d": ["80 89|85 44 06 29 87", "75 34 07 39 76|80 77 99"],
    "E": ["00 09|00 90|04 74|09 99"], "e": ["15 74 82 50 12 06 39 98"],
    "F": ["00 09|00 90|04 74"], "f": ["81 60 32 39|04 74"], "G": ["81 50 12 06 39 88 85|45 95"],
    "H": ["00 09|90 99|04 94"], "h": ["00 09|07 44 75 89"], "J": ["30 90|60 67 39 07"],
    "K": ["00 09|80 05|14 99"], "k": ["00 09|73 06|16 89"], "L": ["00 09|09 99"],
    "M": ["09 10|10 56|56 90|90 99"], "m": ["02 08|04 22 43 48|44 72 93 98"],
    "N": ["09 00|00 99|99 90"], "n": ["00 09|04 40 82 89"], "P": ["10 19|00 70 92 74 15"],
    "p": ["00 09|02 40 82 64 14"], "Q": ["50 12 05 48 86 82 50|56 99"],
    "R": ["00 09|00 60 82 54 04|24 99", "19 11|02 40 71 53 24|24 57 99"],
    "r": ["00 09|05 31 60 91"], "T": ["00 90|40 49"], "t": ["30 37 59 88|03 73"],
    "U": ["00 06 39 69 96 90"], "u": ["00 07 39 76 80|80 87 99"], "V": ["00 49|49 90"],
    "W": ["00 29|29 53|53 79|79 90"], "w": ["02 17 38 54|54 68 87 92"],
    "x": ["01 30 54 38 08|91 70 54 69 98", "02 20 43 19|90 54 68 98"],
    "Y": ["00 44|90 44|44 49"], "y": ["00 45|90 19", "10 13 34 72 80|80 77 49 18"],
    "z": ["00 90|90 09|09 99|24 84", "01 30 80|80 09|09 48 99|14 84"],
    "$": ["82 51 22 34 75 77 48 17|50 49", "82 51 12 34 75 87 48 07|40 39|60 59"],
    "£": ["81 60 32 36 19|19 99|04 64"], "€": ["91 60 32 25 38 69 98|03 73|06 66"],
    "¥": ["00 44|90 44|44 49|15 75|17 77"], "#": ["40 29|80 69|13 93|06 86"],
    "%": ["90 09|20 01 13 32 20|76 67 79 98 76"], "&": ["99 22 40 62 07 39 95"],
    "<": ["90 04|04 99"], "*": ["40 49|02 97|92 07"], "@": ["63 34 36 63|63 76 94 60 12 06 49 88"],
}  # fmt: skip
PRINTED = "ABCDEFGHJKLMNPQRTUVWYabcdefhkmnprtuvwy$£#%&@?"
FONTS = [
    "DejaVuSans", "DejaVuSans-Oblique", "DejaVuSans-Bold", "DejaVuSerif", "DejaVuSerif-Italic",
    "DejaVuSansMono", "STIXGeneral", "STIXGeneralItalic",
]  # fmt: skip


def draw_mark(mark: str, random: np.random.Generator, size: int, pen: float) -> np.ndarray:
    """A sign or a letter, whose longer side is `size`."""
    style = random.choice(SIGNS.get(mark) or LETTERS[mark])
    width = random.uniform(*(0.8, 1.3) if mark in "+×=-mwxz" else (0.5, 1))
    return cropped(draw_strokes(style, random, size, pen, width)).ink


@cache
def _font(name: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(Path(matplotlib.get_data_path(), "fonts/ttf", f"{name}.ttf"), 72)


def print_mark(mark: str, random: np.random.Generator) -> np.ndarray:
    """Any character, in one of the fonts that come with Matplotlib."""
    sheet = Image.new("L", (130, 130))
    ImageDraw.Draw(sheet).text((20, 10), mark, 255, _font(random.choice(FONTS)))
    return cropped(np.array(sheet)).ink
