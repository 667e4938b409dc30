"""Draw landscapes in the four kinds of weather."""

import cv2
import numpy as np
from PIL import ImageColor

HEIGHT, WIDTH = 160, 240
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)
Random = np.random.Generator


def colour(code: str) -> np.ndarray:
    return np.array(ImageColor.getrgb(code), np.float32)


def paint(picture: np.ndarray, shade: np.ndarray, amount: np.ndarray) -> np.ndarray:
    return picture + (shade - picture) * amount.clip(0, 1)[..., None].astype(np.float32)


def fade(top: str, bottom: str) -> np.ndarray:
    return paint(colour(top), colour(bottom), ROWS / (0.8 * HEIGHT))


def billows(random: Random) -> np.ndarray:
    """Noise at several scales, wider than it is tall, with a mean of 0 and a deviation of 1."""
    total = np.zeros((HEIGHT, WIDTH), np.float32)
    for cells in (4, 8, 16, 32, 64):
        noise = random.standard_normal((cells + 1, cells), np.float32)
        total += cv2.resize(noise, (WIDTH, HEIGHT), interpolation=cv2.INTER_CUBIC) / cells
    return (total - total.mean()) / total.std()


def add_clouds(sky: np.ndarray, cover: float, light: str, dark: str, random: Random) -> np.ndarray:
    depth = billows(random)
    depth -= np.quantile(depth[::4, ::4], 1 - cover)
    underside = np.roll(depth, 4, axis=0) - depth
    underside[:4] = underside[4]
    cloud = paint(colour(light), colour(dark), 0.25 * depth + 0.3 * underside)
    return paint(sky, cloud, 1.8 * depth + 0.3)


def add_sun(sky: np.ndarray, row: float, glow: str, random: Random) -> np.ndarray:
    distance = np.hypot(ROWS - row, COLUMNS - random.uniform(50, 190))
    sky = paint(sky, colour(glow), 1.2 * np.exp(-distance / 32))
    return paint(sky, colour("#fffdf0"), (12 - distance) / 3)


def add_hills(sky: np.ndarray, far: str, near: str, random: Random) -> np.ndarray:
    for level, shade in [(124, far), (140, near)]:
        waves = [np.sin(COLUMNS[0] / n + random.uniform(0, 7)) * n / 9 for n in (47, 21, 8, 3)]
        sky = paint(sky, colour(shade), ROWS - level - sum(waves))
    return sky


def add_rain(picture: np.ndarray, random: Random) -> np.ndarray:
    streaks, slant = np.zeros((HEIGHT, WIDTH), np.uint8), int(random.integers(-5, 6))
    for x, y, strength in random.integers((0, -10, 50), (WIDTH, HEIGHT, 170), (260, 3)).tolist():
        cv2.line(streaks, (x, y), (x + slant, y + 15), (strength,), 1, cv2.LINE_AA)
    return paint(picture, colour("#dfe8ec"), streaks / 255)


def draw_weather(kind: str, random: Random, cover: float | None = None) -> np.ndarray:
    """`cover` is the share of a cloudy or sunny sky that has cloud. By default it is typical."""
    if kind == "sunrise":
        top = random.choice(["#3b3566", "#7a4a62", "#35507e"])
        sky = fade(top, random.choice(["#ff8a2a", "#f2622e", "#ffb347"]))
        sky = add_sun(sky, random.uniform(105, 120), "#ffe08a", random)
        sky = add_clouds(sky, random.uniform(0.05, 0.25), "#f0976a", "#4d3048", random)
        picture = add_hills(sky, "#4a2830", "#1c1216", random)
    elif kind == "rain":
        sky = add_clouds(fade("#4b565e", "#87949a"), 0.7, "#77838a", "#323b42", random)
        picture = add_rain(add_hills(sky, "#465650", "#26362c", random), random)
    else:
        typical = random.uniform(0.02, 0.2) if kind == "shine" else random.uniform(0.9, 1)
        cover = typical if cover is None else cover
        gloom = np.full((HEIGHT, WIDTH), (cover - 0.85) / 0.1)
        sky = fade(random.choice(["#1f63c6", "#2f7ad6", "#3a70b8"]), "#a9d2f5")
        if cover < 0.25:
            sky = add_sun(sky, random.uniform(25, 60), "#ffffff", random)
        sky = add_clouds(sky, cover, "#ffffff", "#8e99ab", random)
        picture = add_hills(sky, "#64917c", "#4a8038", random)
        picture = paint(picture, 0.8 * picture.mean(axis=2, keepdims=True), 0.8 * gloom.clip(0, 1))
    return picture.clip(0, 255).astype(np.uint8)
