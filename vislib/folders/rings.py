"""Recognise a photo that was turned by any angle, or zoomed, about its centre.

We read each thumbnail along rings. Turning the photo then only slides the values round the rings,
and zooming moves them from ring to ring. A Fourier transform round a ring tries all angles at once.
"""

from itertools import product

import cv2
import numpy as np

from vislib.folders.likeness import THUMBNAIL_SIDE, agreement, detail, grey

ANGLES, WAVES = 32, 9  # places on a ring, and how many of its slowest waves are kept
RINGS, ZOOMS, SHRINKING = 10, 5, 0.88  # each ring is this share of the one outside it
RADII = 0.95 * SHRINKING ** np.arange(RINGS + ZOOMS - 1)  # of the largest circle in the photo
ZOOM_PAIRS = [pair for pair in product(range(ZOOMS), repeat=2) if 0 in pair]
PATCH = np.linspace(-1, 1, 28)[None] + 1j * np.linspace(-1, 1, 28)[:, None]
DISC = (abs(PATCH) < 0.95).astype(np.uint8)
PATCH /= np.maximum(abs(PATCH), 1)  # a turned photo has blank corners, so stay inside the circle


def sample(pixels: np.ndarray, shape: float, places: np.ndarray) -> np.ndarray:
    """Values at complex places, where the photo's shorter side runs from -1 to 1."""
    half = THUMBNAIL_SIDE / 2
    x, y = places.real * half / max(shape, 1), places.imag * half * min(shape, 1)
    x, y = ((along + half - 0.5).astype(np.float32) for along in (x, y))
    return cv2.remap(pixels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def ring_waves(thumbnail: np.ndarray, shape: float) -> np.ndarray:
    """The waves round each ring, as (ring, wave). `shape` is the photo's width over its height."""
    places = RADII[:, None] * np.exp(2j * np.pi * np.arange(ANGLES) / ANGLES)
    rings = sample(cv2.GaussianBlur(grey(thumbnail), (0, 0), 0.7), shape, places)
    return np.fft.rfft(rings)[:, :WAVES].astype(np.complex64)


def at_zoom(waves: np.ndarray, zoom: int) -> np.ndarray:
    """Ten of the rings, whatever the light. Quick waves are faint but telling, so they gain."""
    some = waves[..., zoom : zoom + RINGS, :].copy()
    some[..., 0] -= some[..., 0].mean(axis=-1, keepdims=True)
    some *= (np.sqrt(RADII[:RINGS, None]) * np.maximum(1, np.arange(WAVES))).astype(np.float32)
    return some / (np.linalg.norm(some, axis=(-2, -1), keepdims=True) + 1e-6)


def signatures(waves: np.ndarray, zoom: int) -> np.ndarray:
    """A row for each photo that no turn or mirror changes: waves' sizes, and how rings agree."""
    some = at_zoom(waves, zoom)
    shared = (some[:, :-2] * some[:, 2:].conj()).real
    parts = [some[..., :1].real, abs(some), np.sign(shared) * np.sqrt(abs(shared))]
    rows = np.concatenate([part.reshape(len(some), -1) for part in parts], axis=1)
    return rows / (np.linalg.norm(rows, axis=1, keepdims=True) + 1e-6)


def best_turns(waves: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each of the others: how well it can match, and the number of the turn that does it."""
    mine, theirs = (
        np.stack([at_zoom(one, zoom) for zoom in range(ZOOMS)]) for one in (waves, others)
    )
    first, second = np.transpose(ZOOM_PAIRS)
    both = np.stack([mine.conj(), mine])[:, first]  # as it is, and mirrored
    products = np.einsum("mzrw,zorw->omzw", both, theirs[second])
    matches = np.fft.ifft(products, 2 * ANGLES, norm="forward").real.reshape(len(others), -1)
    return matches.max(axis=1), matches.argmax(axis=1)


def likeness_once_turned(thumbnails: np.ndarray, shapes: np.ndarray, turn: int) -> float:
    """For two thumbnails, and a turn from `best_turns`."""
    mirrored, pair, angle = np.unravel_index(turn, (2, len(ZOOM_PAIRS), 2 * ANGLES))
    first, second = (RADII[zoom] * PATCH for zoom in ZOOM_PAIRS[pair])
    second = (second.conj() if mirrored else second) * np.exp(1j * np.pi * angle / ANGLES)
    views = zip(map(grey, thumbnails), shapes, (first, second), strict=True)
    return agreement(*(detail(sample(*view)) * DISC for view in views))
