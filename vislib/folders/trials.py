"""Decide which photos give the headline score, and get an unprejudiced answer for each."""

from collections.abc import Callable
from dataclasses import dataclass, field

import torch
from torch import Tensor

from vislib.folders.division import (
    LEFT_OUT,
    TEST,
    Division,
    deal_folds,
    deal_photos,
    lacking,
)
from vislib.folders.photos import Photos

FOLDS = 5
FEW_TO_SCORE_BY = 50  # different test photos


@dataclass(frozen=True, eq=False)
class Trials:
    """With `folds`, each is scored by a model that learned from the others."""

    scored: Tensor  # a mask
    folds: list[Tensor] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def plan_trials(
    photos: Photos, division: Division, few: int = FEW_TO_SCORE_BY, seed: int = 0
) -> Trials:
    train, validation, test = division.masks()
    nothing, absent = torch.zeros_like(test), lacking(photos, test)
    if not division.own_test and not test.any():
        why = "There is no score, as every test photo repeats one that was learned from. "
        return Trials(nothing, notes=[why + "Add new test photos, or remove their folder."])
    if not absent and not (division.own_test and len(photos.groups[test].unique()) < few):
        return Trials(test)
    pool = train | validation | (test if division.own_test else nothing)
    for label, name in enumerate(photos.layout.classes):
        if len(photos.groups[pool & (photos.labels == label)].unique()) < 2:
            why = f"There is no score, as the photos of {name!r} are all copies or shots of one "
            return Trials(nothing, notes=[why + "scene. Add some from another place or day."])
    notes = []
    if not division.own_test:
        notes = [
            f"The test photos lack {', '.join(absent)}, so they do not give the headline score."
        ]
    return Trials(pool, deal_folds(photos, pool, FOLDS, seed), notes)


def cross_validate(
    trials: Trials, photos: Photos, seed: int, answer_test: Callable[[Division], Tensor]
) -> Tensor:
    """Logits for the scored photos. `answer_test` trains on a division, and answers its test."""
    logits = torch.zeros(len(photos.labels), len(photos.layout.classes))
    for fold in trials.folds:
        parts, learning = torch.where(fold, TEST, LEFT_OUT), trials.scored & ~fold
        parts[learning] = deal_photos(photos, learning, (0.85, 0.15), seed)
        logits[fold] = answer_test(Division(parts))
    return logits[trials.scored]
