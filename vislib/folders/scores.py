"""Score a folder's test photos, and say what might make that score misleading."""

from typing import Any

import torch
from torch import Tensor

from vislib.evaluation import Evaluation
from vislib.folders.division import Division
from vislib.folders.photos import Photos
from vislib.splitting import accuracy_interval

MANY_TEST_PHOTOS = 30


def score_test(result: Evaluation, photos: Photos, division: Division) -> dict[str, Any]:
    """The entries for `metrics.json`, given the result on the test photos."""
    masks = division.masks()
    labels, groups = result.labels, division.groups[masks[2]]
    right, confusion = result.predictions == labels, result.confusion

    def score(which: Tensor) -> dict[str, Any]:
        if not which.any():
            return {"accuracy": None, "interval": None}
        accuracy = right[which].sum().item() / which.sum().item()
        # Copies of one photo are right or wrong together, so they add no certainty.
        interval = accuracy_interval(accuracy, len(groups[which].unique()))
        return {"accuracy": accuracy, "interval": interval}

    by_class = {}
    for label, name in enumerate(photos.layout.classes):
        guesses = confusion[:, label].sum().item()
        by_class[name] = score(labels == label) | {
            "precision": confusion[label, label].item() / guesses if guesses else None,
            "photos": [int((photos.labels[mask] == label).sum()) for mask in masks],
        }

    notes = list(division.notes)
    lookalikes = photos.lookalikes()
    leaked = torch.isin(lookalikes[masks[2]], lookalikes[~masks[2]])
    if leaked.any():
        note = f"{leaked.sum()} of {len(labels)} test photos are copies of training or validation "
        note += "photos, or nearly alike, so expect less on photos from another place or day."
        if not leaked.all():
            note += f" On the others, the score is {score(~leaked)['accuracy']:.1%}."
        notes.append(note)
    if conflicts := photos.conflicts():
        notes.append(
            f"Photos with more than one label: {len(conflicts)}. See Copies in the report."
        )
    if (different := len(groups.unique())) < MANY_TEST_PHOTOS:
        notes.append(f"The score is rough, as the test has only {different} different photos.")
    overall = score(torch.ones_like(right))
    return {
        "test_accuracy": overall["accuracy"],
        "test_interval": overall["interval"],
        "test_photos": len(labels),
        "by_class": by_class,
        "notes": notes,
    }
