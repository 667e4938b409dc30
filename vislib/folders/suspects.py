"""Find the training photos whose labels are most likely wrong."""

from typing import Any

import torch
from torch import Tensor

from vislib.calibration import fit_temperature
from vislib.folders.division import deal_folds
from vislib.folders.head import train_linear
from vislib.folders.photos import Photos

MOST_LISTED = 24


@torch.enable_grad()
def find_suspects(features: Tensor, photos: Photos, which: Tensor) -> list[dict[str, Any]]:
    """A model remembers its own training labels, so each photo is judged by one that lacked it."""
    classes, labels = photos.layout.classes, photos.labels[which]
    features = (features - features.mean(dim=0)).div_(features.std(dim=0) + 1e-3)
    logits = torch.zeros(len(labels), len(classes))
    for fold in deal_folds(photos, which, 4, seed=0):
        if not (held := fold[which]).all():
            layer, _ = train_linear(features[~held], labels[~held], len(classes), decay=0.3)
            logits[held] = layer(features[held]).detach()
    chances = (logits / fit_temperature(logits, labels)).softmax(dim=1)
    own, (best, answers) = chances[torch.arange(len(labels)), labels], chances.max(dim=1)
    files = [photo for photo, chosen in zip(photos.files, which, strict=True) if chosen]
    return [
        {
            "path": photos.layout.relative(files[index].path),
            "label": files[index].label,
            "answer": classes[answers[index]],
            "confidence": best[index].item(),
        }
        for index in own.argsort()[:MOST_LISTED].tolist()
        if best[index] > 2 * own[index]
    ]
