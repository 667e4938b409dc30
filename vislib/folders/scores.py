"""Score a folder's photos, and say what might make that score misleading."""

from typing import Any

import torch
from torch import Tensor

from vislib.folders.photos import Photos
from vislib.splitting import accuracy_interval

MANY_TEST_PHOTOS = 30


def score_answers(answers: Tensor, photos: Photos, scored: Tensor) -> dict[str, Any]:
    """The entries for `metrics.json`, given the number of a class for each scored photo."""
    labels, groups, classes = photos.labels[scored], photos.groups[scored], photos.layout.classes
    right = answers == labels

    def score(which: Tensor) -> dict[str, Any]:
        if not which.any():
            return {"accuracy": None, "interval": None, "different": 0}
        accuracy = right[which].sum().item() / which.sum().item()
        # Copies are right or wrong together, so a large group among small ones adds little.
        sizes = groups[which].unique(return_counts=True)[1].double()
        interval = accuracy_interval(accuracy, (sizes.sum() ** 2 / sizes.square().sum()).item())
        return {"accuracy": accuracy, "interval": interval, "different": len(sizes)}

    by_class = {}
    for label, name in enumerate(classes):
        said = right[answers == label].double()
        by_class[name] = score(labels == label) | {
            "precision": said.mean().item() if len(said) else None
        }
    overall, notes = score(torch.ones_like(right)), _doubts(by_class)
    if 0 < (different := overall["different"]) < MANY_TEST_PHOTOS:
        notes.append(f"The score is rough, as it rests on only {different} different photos.")
    return {
        "test_accuracy": overall["accuracy"],
        "test_interval": overall["interval"],
        "test_photos": len(labels),
        "by_class": by_class,
        "notes": notes,
    }


def _doubts(by_class: dict[str, dict[str, Any]]) -> list[str]:
    scored = {name: one for name, one in by_class.items() if one["different"]}
    if len(scored) < 2:
        return []
    # Whatever the classes' sizes, guessing finds on average 1 in `len(scored)` of each.
    balanced = sum(one["accuracy"] for one in scored.values()) / len(scored)
    evidence = len(scored) ** 2 / sum(1 / one["different"] for one in scored.values())
    if accuracy_interval(balanced, evidence)[0] <= 1 / len(by_class):
        return ["The score is no better than chance, as far as these photos can show."]
    return [
        f"Only {one['accuracy']:.0%} of {name!r} was found. Check that it is one kind of thing, "
        "and not a mixture of the other classes."
        for name, one in scored.items()
        if one["interval"][1] < min(0.7, balanced)
    ][:5]
