"""Train a classifier on a folder of photos, and leave the run with its report."""

import sys
import time
from pathlib import Path
from textwrap import shorten

import torch
from torch import Tensor

from vislib.batches import Batches
from vislib.datasets import ImageSet
from vislib.devices import best_device, fast_precision
from vislib.errors import VislibError
from vislib.evaluation import Evaluation, evaluate
from vislib.files import PathLike, write_whole
from vislib.folders.division import divide, list_photos
from vislib.folders.frozen import feature_encoder, standardised, train_on_features
from vislib.folders.layout import find_layout
from vislib.folders.photos import Photos, read_photos, unscaled
from vislib.folders.report import make_report
from vislib.folders.scores import score_test
from vislib.folders.scratch import train_from_scratch
from vislib.models.backbones import DEFAULT_BACKBONE, FrozenBackbone, preprocessing_for
from vislib.outputs import OutputFolder
from vislib.recipes import SMALL_CNN_SIZE
from vislib.runs import Run, to_json


def train_folder(
    folder: PathLike,
    out: PathLike,
    *,
    seed: int = 0,
    backbone: str | None = DEFAULT_BACKBONE,
    precision: torch.dtype | None = None,
    progress: bool = True,
) -> Run:
    """Train on `folder`, which is only read, and save the run and `report.html` in `out`.

    `backbone` names a pretrained timm model. With None, a small CNN learns from scratch.
    """
    folder, out = Path(folder), Path(out)
    layout = find_layout(folder)
    if out.resolve().is_relative_to(folder.resolve()):
        raise VislibError(f"{out} is inside {folder}, which is only read. Choose another place.")
    output = OutputFolder(out, folder=str(folder.resolve()), seed=seed, backbone=backbone)
    precision = precision or fast_precision(best_device())

    def say(message: object) -> None:
        if progress:
            print(message, file=sys.stderr)

    say(f"Found {len(layout.photos):,} photos of {shorten(', '.join(layout.classes), 200)}")
    model = None
    if backbone is not None:
        model = FrozenBackbone(len(layout.classes), backbone, pretrained=True)
    start = time.perf_counter()
    if model is None:
        photos = read_photos(layout, unscaled(SMALL_CNN_SIZE), progress=progress)
    else:
        encode = feature_encoder(model, precision)
        photos = read_photos(layout, preprocessing_for(model.backbone), encode, progress)
    for photo, reason in photos.unreadable.items():
        say(f"Skipping {photo.path}: {reason}")
    division = divide(photos, seed)

    output.begin()
    if model is None:
        run = train_from_scratch(photos, division, seed, precision, output, say)
    else:
        run = train_on_features(model, photos, division, seed)
    run.metrics |= {
        "seed": seed,
        "data": folder.resolve().name,
        "classes": layout.classes,
        "device": best_device().type,
        "precision": str(precision).removeprefix("torch."),
        "train_seconds": time.perf_counter() - start,
    }

    result = evaluate_photos(run, photos, division.masks()[2], precision)
    run.metrics |= score_test(result, photos, division)
    for note in run.metrics["notes"]:
        say(note)
    write_whole(out / "photos.json", to_json(list_photos(photos, division)))
    report = make_report(run, photos, division, result)
    write_whole(out / "report.html", report.encode(errors="backslashreplace"))
    output.finish(run)
    return run


def evaluate_photos(
    run: Run, photos: Photos, which: Tensor, precision: torch.dtype | None = None
) -> Evaluation:
    """Score some of the photos from what was kept of them: their features, or their pixels."""
    values, labels = photos.values[which], photos.labels[which]
    if isinstance(run.model, FrozenBackbone):
        batches = [(standardised(run.model, values), labels)]
        return evaluate(run.model.head, batches, device="cpu", precision=torch.float32)
    pixels = Batches(ImageSet(values, labels, run.classes), run.preprocessing)
    return evaluate(run.predictor(), pixels, precision=precision)
