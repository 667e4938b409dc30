"""Find the ticks of a form's comb, which would be read as 1s between the digits."""

import cv2
import numpy as np

from vislib.digits.rules import Rule

FEWEST_TICKS = 4


def find_ticks(ink: np.ndarray, grain: float, rules: list[Rule]) -> list[Rule]:
    """Strokes that stand on a rule, all along it, too evenly for any hand to have written them."""
    crossing = [
        rule.upright for rule in rules if len(rule.columns) > 0.9 * ink.shape[not rule.upright]
    ]
    if not rules or min(crossing.count(True), crossing.count(False)) > 2:  # squares are no comb
        return []
    wider = cv2.dilate(ink, np.ones((3, 3), np.uint8))  # so that a tick may lean a little
    return [tick for rule in rules for tick in _ticks_on(wider, grain, rule)]


def _ticks_on(ink: np.ndarray, grain: float, rule: Rule) -> list[Rule]:
    page, ticks = ink.T if rule.upright else ink, []
    slope = np.polyfit(rule.columns, rule.rows, 1)[0]
    for side in (-1, 1):
        # A strip beside the rule, in which each tick is a column that starts at the top.
        away = side * (rule.thickness // 2 + 3 + np.arange(len(rule.columns) // 3)[:, None])
        starts = (
            _sample(page, rule, np.arange(len(rule.columns)), away[:5], slope).min(axis=0) > grain
        )
        if len(_runs(starts)) < FEWEST_TICKS:
            continue
        places, lengths = np.flatnonzero(starts), np.zeros(len(starts), int)
        marked = _sample(page, rule, places, away, slope) > grain
        lengths[places] = np.logical_and.accumulate(marked).sum(axis=0)
        ticks += [
            Rule(
                not rule.upright,
                *_path(rule, place, side * np.arange(length + rule.thickness + 4), slope, page),
                rule.thickness + 1,
            )
            for place, length in _evenly_spaced(lengths, rule.thickness)
        ]
    return ticks


def _sample(
    page: np.ndarray, rule: Rule, places: np.ndarray, away: np.ndarray, slope: float
) -> np.ndarray:
    rows, columns = (
        (rule.rows[places] + away).round(),
        (rule.columns[places] - slope * away).round(),
    )
    return page[
        rows.astype(int).clip(0, len(page) - 1), columns.astype(int).clip(0, page.shape[1] - 1)
    ]


def _path(
    rule: Rule, place: float, away: np.ndarray, slope: float, page: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    rows = away + round(np.interp(place, np.arange(len(rule.rows)), rule.rows))
    inside = (rows >= 0) & (rows < len(page))
    return rows[inside], (rule.columns[0] + place - slope * away)[inside]


def _runs(present: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.diff(present, prepend=False, append=False)).reshape(-1, 2)


def _evenly_spaced(lengths: np.ndarray, thickness: int) -> list[tuple[float, int]]:
    """The place and length of each tick, given how far the ink rises from each place."""
    runs = _runs(lengths >= max(5, 2 * thickness))
    runs = runs[np.ptp(runs, axis=1) <= 2 * thickness + 6]
    places, heights = runs.mean(axis=1) - 0.5, np.array([lengths[a:b].max() for a, b in runs])
    for height in np.unique(heights):
        alike = places[abs(heights - height) <= 0.05 * height + 1]
        if len(alike) < FEWEST_TICKS - 1:
            continue
        # Digits may hide some ticks, so the cells are counted from end to end of the rule.
        cells = round((len(lengths) - 1) / np.percentile(np.diff(alike), 30))
        pitch = (len(lengths) - 1) / max(cells, 1)
        numbers = (alike / pitch).round()
        if cells < FEWEST_TICKS - 1 or len({*numbers}) < max(3, 0.6 * cells) or height > 2 * pitch:
            continue
        line = np.polynomial.Polynomial.fit(numbers, alike, 1)
        if np.percentile(abs(line(numbers) - alike), 80) < 0.015 * pitch + 0.6:
            return [(float(line(number)), int(height)) for number in range(cells + 1)]
    return []
