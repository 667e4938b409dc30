"""Ask the trained network what blobs are."""

from functools import cache
from pathlib import Path

import numpy as np
import torch

from vislib.digits.blobs import Blob
from vislib.digits.centring import centre_digit
from vislib.digits.layout import turned
from vislib.prediction import classify_pixels
from vislib.runs import Run, load_run

WEIGHTS = Path(__file__).parent.parent / "pretrained" / "digit-reader"


@cache
def shipped_run() -> Run:
    return load_run(WEIGHTS)


def classify(blobs: list[Blob], run: Run, slope: float = 0) -> np.ndarray:
    """Each blob's probability of being each digit. What is left of 1 means "not one digit"."""
    if not blobs:
        return np.zeros((0, 10))
    pixels = torch.from_numpy(np.stack([centre_digit(turned(blob.ink, slope)) for blob in blobs]))
    return classify_pixels(run, pixels.unsqueeze(1), batch_size=256)[:, :10].numpy()
