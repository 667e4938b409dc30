"""Erase ruled lines, squares and frames, and keep the strokes that cross them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from vislib.digits.blobs import SMALLEST_DIGIT, find_blobs, typical_height
from vislib.digits.ink import find_strokes

MOST_LINES = 400  # candidates to examine, in each direction


@dataclass(frozen=True, eq=False)
class Rule:
    """A long, thin, nearly level line. An upright one is a level one in the transposed picture."""

    upright: bool
    columns: np.ndarray
    rows: np.ndarray  # its middle in each of those columns
    thickness: int


def longest_run(present: np.ndarray) -> np.ndarray:
    """The positions in the longest unbroken stretch of True."""
    ends = np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2)
    return np.arange(*ends[np.ptp(ends, axis=1).argmax()]) if len(ends) else np.arange(0)


def band_around(rows: np.ndarray, reach: int, page: np.ndarray) -> np.ndarray:
    return (rows.round().astype(int) + np.arange(-reach, reach + 1)[:, None]).clip(0, len(page) - 1)


def find_rules(ink: np.ndarray, grain: float, upright: bool) -> list[Rule]:
    page = cv2.transpose(ink) if upright else ink
    shortest, columns = max(min(page.shape) // 5, 40), np.arange(page.shape[1])
    # The crest of a level line is darker than what lies above and below it.
    smooth = cv2.GaussianBlur(page.astype(np.float32), (7, 5), 0)
    crests = (smooth > 0.7 * grain) & (smooth >= cv2.dilate(smooth, np.ones((3, 1), np.uint8)))
    marked = cv2.dilate(page, np.ones((5, 3), np.uint8)) > 0.7 * grain
    # The Hough transform lists the straight lines through many points, here within 20 degrees.
    voters = crests & (columns % 4 == 0)  # a quarter of the points are plenty
    found = cv2.HoughLines(
        voters.view(np.uint8), 2, np.radians(1 / 3), shortest // 8,
        min_theta=np.radians(70), max_theta=np.radians(110),
    )  # fmt: skip
    if found is None or not len(found):
        return []
    distances, angles = found.reshape(-1, 2)[:MOST_LINES].T[..., None]
    # A quick look at every eighth column of all the lines: where does each run without a break?
    glance = (distances - columns[::8] * np.cos(angles)) / np.sin(angles)
    glance = glance.round().astype(int).clip(2, len(page) - 3)
    seen = marked[glance, columns[::8]].view(np.uint8)
    along = cv2.morphologyEx(seen, cv2.MORPH_OPEN, np.ones((1, shortest // 8 - 1 | 1), np.uint8))
    rules, nearby = [], np.arange(-2, 3)[:, None]
    for line in np.flatnonzero(along.any(axis=1)):
        at = np.flatnonzero(along[line])
        if crests[glance[line, at] + nearby, 8 * at].sum() < shortest / 20:
            continue  # an earlier rule has taken its points
        rows = (distances[line] - columns * np.cos(angles[line])) / np.sin(angles[line])
        inside = (rows > -2) & (rows < len(page) + 1)
        run = longest_run(inside & marked[band_around(rows, 0, page)[0], columns])
        if len(run) < shortest:
            continue
        band = band_around(rows[run], 3, page)
        offsets, places = np.nonzero(crests[band, run])
        if len(np.unique(places)) < 0.5 * len(run):
            continue  # a row of touching digits, or a rule that we have already
        path = np.polynomial.Polynomial.fit(places, band[offsets, places], 2)  # paper bends
        middle = path(np.arange(len(run)))
        wide_band = band_around(middle[::4], min(len(run) // 15, 30), page)
        profile = np.median(page[wide_band, run[::4]], axis=1)
        thickness = len(longest_run(profile > profile.max() / 4))
        if len(run) > 10 * thickness:
            rules.append(Rule(upright, run, middle, thickness))
            crests[band, run] = False
    return rules


def erase(ink: np.ndarray, rules: list[Rule]) -> np.ndarray:
    ink = ink.copy()
    for rule in rules:
        page, reach = ink.T if rule.upright else ink, rule.thickness // 2 + 2
        place = band_around(rule.rows, reach, page), rule.columns
        band = page[place]
        # A pixel in line with ink on both sides of the band is part of a stroke that crosses.
        depth, far = np.arange(len(band))[:, None], len(band)
        edges = np.pad(band[[0, -1]], [(0, 0), (far, far)], mode="edge")
        top, bottom = sliding_window_view(edges, band.shape[1], axis=1)  # each at every shift
        shifts = (depth * [-1, -0.5, 0, 0.5, 1]).astype(int)  # for strokes at five slants
        crossing = np.minimum(top[far - shifts], bottom[far + shifts[::-1]]).max(axis=1)
        darker = band > 1.25 * np.median(band.max(axis=0)) + 5
        page[place] = np.where(darker, band, np.minimum(band, crossing))
    return ink


def find_all_rules(ink: np.ndarray, grain: float) -> list[Rule]:
    with ThreadPoolExecutor(2) as threads:
        level, upright = threads.map(partial(find_rules, ink, grain), [False, True])
    return level + upright


def without_rules(ink: np.ndarray, grain: float, lines: list[Rule]) -> Iterator[np.ndarray]:
    """The ink without the lines that cross the whole picture; then without shorter ones too.

    A shorter line may be a frame, or it may be the stem of a large 7. The reader tries both.
    """
    rest = erase(ink, lines)

    def crosses(line: Rule) -> bool:
        return len(line.columns) > max(0.9 * ink.shape[not line.upright], 25 * line.thickness)

    if not lines or (len(lines) > 10 and all(map(crosses, lines))):  # plain paper, or surely ruled
        yield rest
        return
    blobs = [b for b in find_blobs(rest, find_strokes(rest, grain)) if b.height >= SMALLEST_DIGIT]
    height = typical_height(blobs) if blobs else 0
    long = [line for line in lines if len(line.columns) > 1.5 * height]
    crossing = list(filter(crosses, long))
    yield rest if crossing == lines else erase(ink, crossing)
    if long != crossing:
        yield rest if long == lines else erase(ink, long)
