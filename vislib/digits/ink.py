"""From a photo to a map of its ink: 0 for bare paper, and up to 255, whatever the light."""

import cv2
import numpy as np
from PIL import Image

SMALLEST, LARGEST = 200, 1600  # the longer side is brought into this range, in pixels
FAINTEST = 14  # of 255: anything fainter than this is a smudge, however clean the paper


def to_grey(picture: Image.Image) -> np.ndarray:
    grey = np.asarray(picture.convert("L"))
    scale = np.clip(max(grey.shape), SMALLEST, LARGEST) / max(grey.shape)
    size = [max(1, round(side * scale)) for side in picture.size]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)


def square(side: float) -> np.ndarray:
    """A window with an odd side, so that it has a centre."""
    return np.ones((int(side) | 1,) * 2, np.uint8)


def edge_weights(grey: np.ndarray) -> np.ndarray:
    """Large at sharp edges, such as those of strokes, and tiny for shadows and grain."""
    return cv2.pow(cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, square(3)).astype(np.float32), 3)


def shrunk(grey: np.ndarray, side: int) -> np.ndarray:
    step = max(1, round(max(grey.shape) / side))
    size = [max(1, length // step) for length in grey.shape[::-1]]
    return cv2.resize(grey, size, interpolation=cv2.INTER_AREA)


def dark_on_light(grey: np.ndarray) -> np.ndarray:
    """Invert chalk on a blackboard. Whatever surrounds the sharp edges is the background."""
    small = shrunk(grey, 400)
    # The median of a window is its background. We do not know the pen's width, so several vote.
    coarse = shrunk(small, 200)  # a background has no fine detail, and medians are slow
    windows = [max(3, max(coarse.shape) // share | 1) for share in (32, 16, 8, 4)]
    around = np.mean([cv2.medianBlur(coarse, one) for one in windows], axis=0, dtype=np.float32)
    around = cv2.resize(around, small.shape[::-1])
    votes = cv2.blur((small - around) * edge_weights(small), (7, 7))  # a plain step cancels out
    # The holes of a bold 8 that fills the frame are light marks too, but its border is pale.
    border = np.concatenate([small[0], small[-1], small[:, 0], small[:, -1]])
    pale_border = np.median(border) > (int(small.min()) + int(small.max())) / 2
    return 255 - grey if votes.sum() > 0.75 * pale_border * np.abs(votes).sum() else grey


def estimate_paper(grey: np.ndarray, window: float) -> np.ndarray:
    """The page without its writing: a *closing* fills in all that is narrower than the window."""
    # Carry the border outwards, so that a sliver of dark desk becomes wide and is not filled in.
    # Only long stretches of it, though, or a digit that touches the border would go the same way.
    margin, stretch = int(window) // 2 + 1, max(grey.shape) * 2 // 3 | 1
    wider = np.pad(grey, margin, mode="edge")
    for side in (wider, wider[::-1], wider.T, wider.T[::-1]):
        border = np.pad(side[0], stretch, mode="edge")[np.newaxis]
        border = cv2.morphologyEx(border, cv2.MORPH_CLOSE, np.ones((1, stretch), np.uint8))
        side[:margin] = border[:, stretch:-stretch]
    return cv2.morphologyEx(wider, cv2.MORPH_CLOSE, square(window))[margin:-margin, margin:-margin]


def stroke_window(grey: np.ndarray) -> float:
    """A window comfortably wider than the pen: widen it until it stops finding more ink."""
    small = shrunk(grey, 400)
    weights = edge_weights(small)
    windows = np.geomspace(3, max(small.shape) / 3, 9)
    found = [((estimate_paper(small, window) - small) * weights).sum() for window in windows]
    enough = next(w for w, amount in zip(windows, found, strict=True) if amount >= 0.8 * found[-1])
    return 2.5 * enough * max(grey.shape) / max(small.shape)


def even_light(grey: np.ndarray) -> np.ndarray:
    """How much of the light each pixel absorbs, compared with the paper around it."""
    smooth = cv2.GaussianBlur(grey, (0, 0), 0.8)
    paper = estimate_paper(smooth, stroke_window(smooth))
    # Where it is nearly black, as on a dark desk, dividing would only magnify the noise.
    paper_or_more = np.maximum(paper, max(1, int(paper.max()) // 3))
    lost = paper - smooth
    # Noise makes the paper seem a little too bright, and in a shadow the division would show it.
    lost -= np.minimum(lost, np.uint8(np.percentile(lost[::3, ::3], 10)))
    return cv2.divide(lost, paper_or_more, scale=255)


def remove_grain(ink: np.ndarray) -> tuple[np.ndarray, float]:
    """Bring bare paper to 0. Also return the level that its grain does not reach."""
    low, typical = np.percentile(ink[::3, ::3], [10, 40])
    return cv2.subtract(ink, np.full_like(ink, typical)), max(FAINTEST, 5 * (typical - low))


def find_strokes(ink: np.ndarray, grain: float) -> np.ndarray:
    """A mask of the writing: pixels that are fairly dark, and joined to some that are very dark."""
    # The pen's strength is a high value, among marks weighted by how far they stand out.
    counts = np.bincount(ink[ink > grain], minlength=256)
    standing_out = (counts * (np.arange(256) - grain)).cumsum()
    pen = int(np.searchsorted(standing_out, 0.93 * standing_out[-1]))
    if pen < 1.5 * grain:
        return np.zeros_like(ink)
    # Two fifths of the darkest value nearby traces a blurred stroke at its true width.
    nearby = cv2.dilate(ink, square(max(ink.shape) / 150 + 2))
    fairly_dark = (ink > max(0.25 * pen, 0.7 * grain)) & (ink > nearby // 5 * 2)
    count, labels = cv2.connectedComponents(fairly_dark.view(np.uint8))
    patches = np.asarray(labels, np.int32)
    keep = np.zeros(count, np.uint8)
    keep[patches[fairly_dark & (ink > max(0.55 * pen, grain))]] = 1
    return keep.take(patches)
