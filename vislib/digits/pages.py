"""Compose pictures of pages whose text is known, to test the reader and to show its steps."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from vislib.digits.blobs import cropped
from vislib.digits.centring import fit_inside
from vislib.digits.glyphs import draw_mark
from vislib.pen import draw_digit, draw_strokes

Hand = Callable[[int, np.random.Generator, int], np.ndarray]  # (digit, random, height) to its ink
# A mark's size, and how far below the middle of the line it lies, in digit heights.
PLACES = {
    ".": (0.12, 0.42), ",": (0.33, 0.52), "-": (0.5, 0), "+": (0.6, 0), "×": (0.5, 0),
    "=": (0.55, 0), "/": (1.25, 0), "(": (1.25, 0), ")": (1.25, 0),
} | dict.fromkeys("aemnruwxz", (0.65, 0.17))  # fmt: skip


@dataclass(frozen=True)
class Page:
    """How a page is written and photographed. Lengths are in digit heights."""

    height: int = 60  # of a digit, in pixels
    pen: float = 0.07
    spacing: float = 0.35  # between digits; negative makes them touch
    margin: float = 1.0
    paper: tuple[int, int, int] = (235, 232, 222)
    ink: tuple[int, int, int] = (30, 40, 110)
    rules: str = ""  # "ruled", "squared", "frame", or "comb" for a cell to each mark
    rule_colour: tuple[int, int, int] = (130, 160, 205)
    slope: float = 0  # degrees
    desk: float = 0  # how much dark desk shows around the sheet
    shadow: float = 0  # the share of the light that a shadow takes
    vignette: float = 0  # the share that the corners lose
    blur: float = 0.01
    noise: float = 3  # of 255


def draw(
    mark: str, size: int, page: Page, random: np.random.Generator, hand: Hand | None
) -> np.ndarray:
    if mark.isdigit():
        return (
            hand(int(mark), random, size) if hand else draw_digit(int(mark), random, size, page.pen)
        )
    if mark == ".":
        return cv2.circle(np.zeros((21, 21), np.uint8), (10, 10), 10, (255,), -1, cv2.LINE_AA)
    pen = page.pen * page.height / size
    if mark in ",/":
        return draw_strokes("60 55 29" if mark == "," else "90 09", random, size, pen, 0.55)
    return draw_mark(mark, random, size, pen)


def write(text: str, page: Page, random: np.random.Generator, hand: Hand | None) -> np.ndarray:
    """The ink of the whole text, with lines two digit heights apart."""
    height, lines = page.height, text.split("\n")
    sheet = np.zeros(
        (height * (2 * len(lines) + 1), 2 * height * (max(map(len, lines)) + 1)), np.uint8
    )
    for row, line in enumerate(lines):
        left = height // 2
        for mark in line:
            if mark == " ":
                left += height
                continue
            share, drop = PLACES.get(mark, (1, 0))
            size = round(share * height * random.uniform(0.9, 1.1))
            ink = fit_inside(cropped(draw(mark, size, page, random, hand)).ink, size)
            top = round(
                height * (2 * row + 1.5 + drop + random.uniform(-0.08, 0.08)) - len(ink) / 2
            )
            place = sheet[top : top + len(ink), left : left + ink.shape[1]]
            np.maximum(place, ink, out=place)
            left += max(1, ink.shape[1] + round(page.spacing * height * random.uniform(0.7, 1.3)))
    written = cropped(sheet).ink if text else sheet
    return np.pad(written, round(page.margin * height))


def rule(shape: tuple[int, ...], page: Page) -> np.ndarray:
    lines, thickness = np.zeros(shape, np.float32), max(1, page.height // 30)
    spacing = {"ruled": 2 * page.height, "squared": round(0.8 * page.height)}.get(page.rules, 0)
    for offset in range(thickness if spacing else 0):
        lines[round((page.margin + 0.95) * page.height) % spacing + offset :: spacing] = 1
        if page.rules == "squared":
            lines[:, page.height // 3 + offset :: spacing] = 1
    if page.rules == "frame":
        inset = round(0.6 * page.margin * page.height)
        cv2.rectangle(lines, (inset, inset), (shape[1] - inset, shape[0] - inset), (1,), thickness)
    return lines


def fill_comb(
    text: str, page: Page, random: np.random.Generator, hand: Hand | None
) -> tuple[np.ndarray, np.ndarray]:
    """The ink of one line, and the comb of a form under it."""
    height, thickness = page.height, max(1, page.height // 30)
    pitch, tick = round(height * random.uniform(1.1, 1.4)), round(height * random.uniform(0.4, 1.3))
    ink, comb = np.zeros((2, 3 * height, pitch * (len(text) + 2)), np.uint8)
    comb[2 * height : 2 * height + thickness, pitch:-pitch] = 1
    for cell, mark in enumerate(text + " ", start=1):
        comb[2 * height - tick : 2 * height + thickness, cell * pitch :][:, :thickness] = 1
        if mark != " ":
            one = fit_inside(cropped(draw(mark, height, page, random, hand)).ink, height)
            top, left = round(1.88 * height) - len(one), cell * pitch + (pitch - one.shape[1]) // 2
            ink[top : top + len(one), left : left + one.shape[1]] = one
    return ink, comb


def photograph(sheet: Image.Image, page: Page, random: np.random.Generator) -> Image.Image:
    around = (45, 35, 30) if page.desk else page.paper
    border = round(page.desk * page.height)
    scene = Image.new("RGB", (sheet.width + 2 * border, sheet.height + 2 * border), around)
    scene.paste(sheet, (border, border))
    scene = scene.rotate(-page.slope, Image.Resampling.BICUBIC, expand=True, fillcolor=around)

    y, x = (
        axis.astype(np.float32)
        for axis in np.ogrid[-1 : 1 : scene.height * 1j, -1 : 1 : scene.width * 1j]
    )
    edge = x + random.uniform(-1, 1) * y + random.uniform(-0.4, 0.4)
    light = 1 - page.shadow * (1 + np.tanh(12 * edge)) / 2
    light *= 1 - page.vignette * (x**2 + y**2) / 2
    blur = max(0.3, page.blur * page.height)
    pixels = cv2.GaussianBlur(np.asarray(scene) * light[..., None], (0, 0), blur)
    pixels += page.noise * random.standard_normal((*light.shape, 1), np.float32)
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def compose_page(
    text: str, page: Page | None = None, seed: int = 0, hand: Hand | None = None
) -> Image.Image:
    """A picture of `text`, whose digits are written by `hand` or by our own pen."""
    page, random = page or Page(), np.random.default_rng(seed)
    if page.rules == "comb":
        ink, rules = fill_comb(text, page, random, hand)
    else:
        rules = rule((ink := write(text, page, random, hand)).shape, page)
    sheet = Image.new("RGB", ink.shape[::-1], page.paper)
    sheet.paste(page.rule_colour, mask=Image.fromarray(rules > 0))
    sheet.paste(page.ink, mask=Image.fromarray(ink))
    return photograph(sheet, page, random)
