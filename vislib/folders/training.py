"""Train a classifier on a folder of photos, and leave the run with its report."""

import sys
import time
from textwrap import shorten

import torch

from vislib.devices import choose_hardware
from vislib.errors import VislibError
from vislib.experiments import OutputFolder, describe_run
from vislib.files import PathLike, from_home, write_whole
from vislib.folders.division import divide, list_photos
from vislib.folders.frozen import OnFrozenFeatures
from vislib.folders.layout import find_layout
from vislib.folders.photos import read_photos
from vislib.folders.report import make_report
from vislib.folders.scores import score_test
from vislib.folders.scratch import FromScratch
from vislib.models.backbones import DEFAULT_BACKBONE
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
    folder, out = from_home(folder), from_home(out)
    layout = find_layout(folder)
    if out.resolve().is_relative_to(folder.resolve()):
        raise VislibError(f"{out} is inside {folder}, which is only read. Choose another place.")
    output = OutputFolder(out, folder=str(folder.resolve()), seed=seed, backbone=backbone)
    _, precision = choose_hardware(precision=precision)

    def say(message: object) -> None:
        if progress:
            print(message, file=sys.stderr)

    say(f"Found {len(layout.photos):,} photos of {shorten(', '.join(layout.classes), 200)}")
    classes = layout.classes
    way = (
        OnFrozenFeatures(backbone, len(classes), precision) if backbone else FromScratch(precision)
    )
    start = time.perf_counter()
    photos = read_photos(layout, way.preprocessing, way.encode, progress)
    division = divide(photos, seed)

    output.begin()
    run = way.train(photos, division, seed, output, say)
    run.metrics |= describe_run(folder.resolve().name, seed, precision, start)
    run.metrics |= {"classes": classes, "backbone": backbone}

    test = division.masks()[2]
    result = way.evaluate(run, photos.values[test], photos.labels[test])
    run.metrics |= score_test(result, photos, division)
    for note in run.metrics["notes"]:
        say(note)
    write_whole(out / "photos.json", to_json(list_photos(photos, division)))
    report = make_report(run, photos, division, result)
    write_whole(out / "report.html", report.encode(errors="backslashreplace"))
    output.finish(run)
    return run
