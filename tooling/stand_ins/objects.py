"""Draw CIFAR-10's ten classes, at its size."""

from functools import cache

import numpy as np
import skimage.data
from PIL import Image, ImageDraw, ImageEnhance, ImageOps

SIDE = 100
Random = np.random.Generator

# A shape is a list of parts. Each has a form, a colour, and points on a grid of 100 by 100.
# "coat" is the subject's own colour, and "shade" a darker one.
SHAPES = {
    "airplane": """
        polygon shade 44 48 34 28 41 28 60 48; polygon shade 8 50 3 27 11 27 25 47;
        polygon coat 5 47 80 44 91 47 98 53 91 57 30 58; polygon shade 40 54 22 77 31 77 63 54;
        polygon shade 10 50 1 60 8 60 22 51; ellipse #333a44 47 60 61 66;
        line #2a3340 85 48 91 49; line #4a5a70 32 49 76 48""",
    "automobile": """
        polygon coat 4 66 5 51 18 47 30 31 60 31 74 47 94 52 97 67;
        polygon #28343e 25 47 33 35 44 35 44 47; polygon #28343e 48 47 48 35 59 35 68 47;
        line shade 5 65 96 65; ellipse #141414 14 56 35 77; ellipse #141414 65 56 86 77;
        ellipse #b8b8b8 20 62 29 71; ellipse #b8b8b8 71 62 80 71; ellipse #fff4c8 89 53 96 58""",
    "bird": """
        line #50381e 48 68 46 86; line #50381e 56 68 57 86; polygon shade 36 52 5 72 10 78 44 66;
        ellipse coat 28 36 74 72; ellipse #e6d8bc 48 48 73 71; ellipse coat 56 19 80 45;
        polygon shade 60 42 44 40 20 66 52 60; polygon #d99a20 78 27 93 33 78 37;
        ellipse #000000 69 27 74 32""",
    "flying bird": """
        polygon shade 48 52 56 28 76 12 68 36 62 54; ellipse coat 28 47 74 63;
        polygon coat 42 54 26 36 10 16 42 28 60 52; polygon shade 34 52 12 58 16 68 38 60;
        ellipse coat 68 43 84 57; polygon #d99a20 82 47 94 52 82 54""",
    "deer": """
        limb shade 30 58 33 74 30 90; limb shade 56 58 58 90; limb coat 22 56 17 72 20 90;
        limb coat 63 56 66 90; ellipse coat 15 42 70 64; polygon coat 56 48 68 26 77 30 69 56;
        polygon coat 66 24 76 21 90 31 87 35 70 34; polygon coat 68 27 58 19 70 22;
        line #3c2c1c 72 22 66 12 66 2; line #3c2c1c 66 12 58 7; line #3c2c1c 75 22 81 12 80 2;
        line #3c2c1c 81 12 89 7; ellipse #f0eadc 11 43 19 54""",
    "dog": """
        ellipse coat 22 56 80 120; ellipse #ece4d6 40 68 62 110; ellipse coat 27 14 73 64;
        ellipse shade 14 18 34 60; ellipse shade 66 18 86 60; ellipse #ece4d6 37 40 63 68;
        ellipse #101010 37 30 45 38; ellipse #101010 55 30 63 38; ellipse #101010 43 44 57 54;
        ellipse #d06a70 45 60 55 73""",
    "frog": """
        polygon coat 14 68 36 36 66 28 90 42 84 54 58 72; ellipse shade 10 52 46 78;
        limb shade 16 76 46 81; limb shade 62 58 64 76 78 79; ellipse coat 62 22 80 40;
        ellipse #e8c850 66 25 77 36; ellipse #000000 69 28 76 34; line shade 68 48 88 45;
        ellipse shade 38 40 46 47; ellipse shade 50 37 57 44; ellipse shade 48 51 55 58""",
    "ship": """
        polygon #f0f0ec 18 56 18 44 28 44 28 35 62 35 72 44 78 56; line #38485a 23 49 71 49;
        line #38485a 33 40 60 40; polygon #b03a28 37 35 37 22 47 22 49 35; line #dddddd 58 35 58 17;
        polygon coat 4 56 98 51 86 72 9 72; line #e8f0f4 2 73 90 73""",
    "truck": """
        polygon #e4e2dc 3 22 66 22 66 62 3 62; limb coat 8 42 60 42; line #222222 3 65 94 65;
        polygon coat 68 34 87 34 97 50 97 68 68 68; polygon #28343e 74 38 85 38 92 50 74 50;
        ellipse #141414 8 61 25 78; ellipse #141414 27 61 44 78; ellipse #141414 72 61 89 78""",
}
PAINTS = ["#c02828", "#2858b0", "#e0b020", "#d8d8d8", "#287850"]
FURS = ["#8a5a30", "#b88a50", "#5a3c24"]
COATS = {
    "airplane": ["#f0f0f0", "#c4cad2", "#e8e4d8", "#d04030", "#68727e"],
    "bird": ["#8a5a30", "#3868b8", "#c03828", "#d8b828", "#484440"],
    "flying bird": ["#484440", "#f0f0ec", "#6a4a30"],
    "deer": FURS[:2],
    "dog": [*FURS, "#d8c8a8"],
    "frog": ["#68a030", "#8a8a38", "#9a7038"],
    "horse": [*FURS, "#2a221e", "#e8e4dc"],
    "ship": ["#20283a", "#8a2820", "#d8dce0"],
}
SETTINGS = {  # the colours above and below the horizon
    "sky": ("#4f8fdc", "#b4d4f0"),
    "haze": ("#aab6c4", "#dde2e6"),
    "road": ("#a8c0d4", "#747270"),
    "street": ("#4e6644", "#8e8a84"),
    "field": ("#a4c4e0", "#6c9040"),
    "leaves": ("#35562a", "#7a9a48"),
    "earth": ("#6e6448", "#b8a47c"),
    "sea": ("#b4cce4", "#2a5c8c"),
}
HAUNTS = {
    "airplane": ["sky", "haze", "road", "field"],
    "automobile": ["road", "street", "earth"],
    "bird": ["leaves", "earth", "field"],
    "flying bird": ["sky", "haze"],
    "ship": ["sea"],
    "truck": ["road", "street"],
}


@cache
def sample(name: str) -> Image.Image:
    return Image.fromarray(getattr(skimage.data, name)())


def draw_shape(name: str, coat: str) -> Image.Image:
    layer = Image.new("RGBA", (SIDE, SIDE))
    if name == "horse":
        layer.paste(coat, mask=ImageOps.pad(ImageOps.invert(sample(name).convert("L")), layer.size))
        return layer
    shade = ImageEnhance.Brightness(Image.new("RGB", (1, 1), coat)).enhance(0.65).getpixel((0, 0))
    pen = ImageDraw.Draw(layer)
    for form, colour, *numbers in (part.split() for part in SHAPES[name].split(";")):
        points, fill = list(map(int, numbers)), {"coat": coat, "shade": shade}.get(colour, colour)
        if form in ("line", "limb"):
            pen.line(points, fill, width=2 if form == "line" else 5)
        else:
            getattr(pen, form)(points, fill)
    return layer


def draw_setting(name: str, random: Random) -> Image.Image:
    airborne = name in ("sky", "haze")
    below = (np.arange(SIDE)[:, None] - random.uniform(45, 60)) / (100 if airborne else 6) + 0.5
    mask = Image.fromarray((255 * below.clip(0, 1)).astype(np.uint8)).resize((SIDE, SIDE))
    ground = np.asarray(ImageOps.colorize(mask, *SETTINGS[name]))
    blotches = Image.fromarray(random.standard_normal((11, 11), np.float32)).resize((SIDE, SIDE))
    roughness = 0.2 if name in ("leaves", "earth", "street") else 0.02 if airborne else 0.05
    light = 1 + roughness * np.asarray(blotches)[..., None]
    return Image.fromarray((ground * light).clip(0, 255).astype(np.uint8))


def draw_object(name: str, random: Random, awkward: bool = False) -> np.ndarray:
    """A 32 x 32 picture. An awkward one is dim, tilted, off centre and in any setting."""
    spread = 3 if awkward else 1
    angle = random.normal(0, 6 * spread)
    across, down = map(round, random.normal(0, 3 * spread, 2))
    if name == "cat":
        side = int(random.integers(200, 300))
        left, top = random.integers((60, 0), (150, 301 - side)).tolist()
        picture = sample("chelsea").crop((left, top, left + side, top + side))
        picture = ImageEnhance.Color(picture).enhance(random.uniform(0.1, 1.3))
    else:
        name = "flying bird" if name == "bird" and random.random() < 0.25 else name
        haunts = list(SETTINGS) if awkward else HAUNTS.get(name, ["field", "leaves", "earth"])
        picture = draw_setting(random.choice(haunts), random)
        layer = draw_shape(name, random.choice(COATS.get(name, PAINTS)))
        if name != "dog":  # a portrait, which runs off the bottom of the frame
            layer = ImageOps.expand(layer, int(random.integers(2, 12))).resize(layer.size)
        layer = layer.rotate(angle, Image.Resampling.BILINEAR, translate=(across, down))
        picture.paste(layer, mask=layer)
    if random.random() < 0.5:
        picture = ImageOps.mirror(picture)
    if awkward:
        picture = ImageEnhance.Brightness(picture).enhance(random.uniform(0.5, 0.9))
    return np.asarray(picture.resize((32, 32), Image.Resampling.BICUBIC))
