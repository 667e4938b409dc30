"""Train a classifier on a folder of photos, and leave the run with its report."""

import sys
import time
from textwrap import shorten
from typing import Any

import torch

from vislib.devices import choose_hardware
from vislib.errors import VislibError
from vislib.experiments import OutputFolder, describe_run
from vislib.familiarity import remember
from vislib.files import PathLike, from_home, write_whole
from vislib.folders.division import SPLITS, Division, divide
from vislib.folders.fine_tuning import FineTuned
from vislib.folders.frozen import OnFrozenFeatures
from vislib.folders.layout import find_layout
from vislib.folders.photos import Photos, read_photos
from vislib.folders.report import make_report
from vislib.folders.scores import score_answers
from vislib.folders.scratch import FromScratch
from vislib.folders.suspects import find_suspects
from vislib.folders.trials import FEW_TO_SCORE_BY, Trials, cross_validate, plan_trials
from vislib.folders.ways import Way
from vislib.models.backbones import DEFAULT_BACKBONE
from vislib.runs import Run, to_json


def train_folder(
    folder: PathLike,
    out: PathLike,
    *,
    seed: int = 0,
    backbone: str | None = DEFAULT_BACKBONE,
    fine_tune: bool = False,
    labels: PathLike | None = None,
    precision: torch.dtype | None = None,
    progress: bool = True,
) -> Run:
    """Train on `folder`, which is only read, and save the run and `report.html` in `out`.

    `backbone` names a pretrained timm model, which stays frozen unless you ask to `fine_tune` it.
    With None, a small CNN learns from scratch. `labels` may name a CSV file of the photos' labels.
    """
    layout, out = find_layout(folder, labels), from_home(out)
    folder, classes = layout.folder, layout.classes
    if out.resolve().is_relative_to(folder.resolve()):
        raise VislibError(f"{out} is inside {folder}, which is only read. Choose another place.")
    if fine_tune and not backbone:
        raise VislibError("fine-tuning needs a pretrained backbone, so it cannot be from scratch")
    output = OutputFolder(out, folder=str(folder.resolve()), seed=seed, backbone=backbone)
    _, precision = choose_hardware(precision=precision)

    def say(message: object) -> None:
        if progress:
            print(message, file=sys.stderr)

    say(f"Found {len(layout.photos):,} photos of {shorten(', '.join(classes), 200)}")
    pretrained = FineTuned if fine_tune else OnFrozenFeatures
    way: Way = pretrained(backbone, len(classes), precision) if backbone else FromScratch(precision)
    start = time.perf_counter()
    photos = read_photos(layout, way.preprocessing, way.encode, progress)
    division = divide(photos, seed)
    trials = plan_trials(photos, division, 0 if fine_tune else FEW_TO_SCORE_BY, seed)

    def answer_test(fold: Division) -> torch.Tensor:
        trial = way.train(photos, fold, seed, lambda _: None, None)
        return way.answer(trial, photos, fold.masks()[2])[0]

    output.begin()
    if trials.folds:
        say(f"Cross-validating in {len(trials.folds)} folds")
    logits = cross_validate(trials, photos, seed, answer_test)
    run = way.train(photos, division, seed, say, output)
    run.metrics |= describe_run(folder.resolve().name, seed, precision, start)
    run.metrics |= {"classes": classes, "backbone": backbone, "folds": len(trials.folds)}

    train, validation, test = division.masks()
    known, notes = train | validation, layout.notes + division.notes + trials.notes
    if test.any() and not trials.folds:
        logits = way.answer(run, photos, test)[0][trials.scored[test]]
    elif test.any() and not division.own_test:
        right = way.answer(run, photos, test)[0].argmax(dim=1) == photos.labels[test]
        notes.append(f"Of those test photos, {right.sum()} of {len(right)} were named correctly.")
    if conflicts := photos.conflicts():
        notes.append(f"Photos with more than one label: {len(conflicts)}. See the report.")
    run.metrics |= score_answers(logits.argmax(dim=1), photos, trials.scored)
    run.metrics["notes"] = notes + run.metrics["notes"]
    for label, scores in enumerate(run.metrics["by_class"].values()):
        scores["photos"] = [int((photos.labels[mask] == label).sum()) for mask in division.masks()]
    run.memory = remember(
        way.answer(run, photos, known)[1], photos.labels[known], photos.groups[known]
    )
    run.metrics["suspects"] = find_suspects(way.features(run, photos, known), photos, known)
    for note in run.metrics["notes"]:
        say(note)

    write_whole(out / "photos.json", to_json(_list_photos(photos, division, trials)))
    write_whole(out / "thumbnails.png", photos.thumbnails.to_png())
    report = make_report(run, photos, trials.scored, logits)
    write_whole(out / "report.html", report.encode(errors="backslashreplace"))
    output.finish(run)
    return run


def _list_photos(photos: Photos, division: Division, trials: Trials) -> list[dict[str, Any]]:
    folds = {
        one: fold for fold, mask in enumerate(trials.folds) for one in mask.nonzero()[:, 0].tolist()
    }
    used = [
        {
            "path": photos.layout.relative(photo.path),
            "label": photo.label,
            "split": SPLITS[division.parts[index]],
            "group": int(photos.groups[index]),
            "fold": folds.get(index),
            "checksum": photos.checksums[index],
        }
        for index, photo in enumerate(photos.files)
    ]
    skipped = photos.skipped().items()
    return used + [{"path": photos.layout.relative(path), "skipped": why} for path, why in skipped]
