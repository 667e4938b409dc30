"""Train a classifier on a folder of photos, and leave the run with its report."""

import hashlib
import sys
import time
from collections.abc import Callable
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from textwrap import shorten

import torch
from torch import Tensor

from vislib.batches import Batches
from vislib.calibration import apply_temperature, fit_temperature
from vislib.datasets import ImageSet
from vislib.devices import arrange_memory, best_device, computing_in, fast_precision
from vislib.errors import VislibError
from vislib.evaluation import evaluate
from vislib.experiments import train_recipe
from vislib.files import PathLike, write_whole
from vislib.folders.division import Division, divide, list_photos, split_pixels
from vislib.folders.head import choose_head
from vislib.folders.layout import find_layout
from vislib.folders.photos import Photos, read_photos, unscaled
from vislib.folders.report import make_report
from vislib.folders.scores import score_test
from vislib.models.backbones import DEFAULT_BACKBONE, FrozenBackbone, preprocessing_for
from vislib.models.views import MirrorAverage
from vislib.outputs import OutputFolder
from vislib.recipes import RECIPES, SMALL_CNN_SIZE
from vislib.runs import Run, to_json
from vislib.splitting import class_weights, weighted_loss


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
        run = _from_scratch(photos, division, seed, precision, output, say)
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

    logits = predict_rows(run, photos.values[division.masks()[2]], precision)
    run.metrics |= score_test(logits, photos, division)
    for note in run.metrics["notes"]:
        say(note)
    write_whole(out / "photos.json", to_json(list_photos(photos, division)))
    report = make_report(run, photos, division, logits)
    write_whole(out / "report.html", report.encode(errors="backslashreplace"))
    output.finish(run)
    return run


def feature_encoder(model: FrozenBackbone, precision: torch.dtype) -> Callable[[Tensor], Tensor]:
    """A function from uint8 pixels to the features that the model's linear layer reads."""
    device, normalise = best_device(), preprocessing_for(model.backbone)
    sample = torch.zeros(1, 3, normalise.size, normalise.size, device=device)
    memory_format = arrange_memory(model.to(device).eval(), sample)

    @torch.no_grad()
    def encode(pixels: Tensor) -> Tensor:
        inputs = normalise(pixels.to(device)).contiguous(memory_format=memory_format)
        with computing_in(precision, device):
            return model.feature_maps(inputs).float().mean(dim=(2, 3)).cpu()

    return encode


def train_on_features(model: FrozenBackbone, photos: Photos, division: Division, seed: int) -> Run:
    train, validation, _ = division.masks()
    variance, mean = torch.var_mean(photos.values[train], dim=0)
    model.cpu().eval()
    model.standardise.running_mean, model.standardise.running_var = mean, variance
    head = choose_head(
        _standardised(model, photos.values), photos.labels, train, validation,
        optional_features=model.middle_channels, refit=division.own_validation, seed=seed,
    )  # fmt: skip
    model.head = head.layer
    metrics = {
        "backbone": model.name,
        "chosen": {
            "decay": head.decay,
            "middle_features": head.first_feature == 0,
            "temperature": head.temperature,
        },
        "history": [asdict(epoch) for epoch in head.history],
    }
    return Run(
        model, photos.layout.classes, preprocessing_for(model.backbone),
        "frozen_backbone", {"name": model.name}, metrics=metrics,
    )  # fmt: skip


def _from_scratch(
    photos: Photos,
    division: Division,
    seed: int,
    precision: torch.dtype,
    output: OutputFolder,
    report: Callable[[object], None],
) -> Run:
    splits = split_pixels(photos, division)
    recipe, weights = (
        RECIPES["weather-small"],
        class_weights(splits.train.labels, len(splits.train.classes)),
    )
    recipe = replace(
        recipe,
        # A large folder takes enough steps in fewer epochs.
        epochs=round(recipe.epochs * min(1, 1000 / len(splits.train)) ** 0.5),
        loss_function=partial(weighted_loss, weights=weights),
        flip=False,  # left and right may be what tells the classes apart
        mirror=False,
    )
    digest = hashlib.sha256(to_json(photos.layout.classes))
    for values in (photos.values, photos.labels, division.parts):
        digest.update(values.numpy().data)
    with output.logging(report) as log:
        run = train_recipe(
            recipe, splits._replace(test=splits.test.subset(slice(0))),
            seed, precision, output.checkpoint(digest.hexdigest()[:16]), log,
        )  # fmt: skip
    del run.metrics["recipe"]

    logits, labels = (
        predict_rows(run, splits.validation.images, precision),
        splits.validation.labels,
    )
    temperature = fit_temperature(logits, labels, class_weights(labels, len(run.classes)))
    apply_temperature([*run.model.children()][-1], temperature)
    run.metrics |= {"backbone": None, "chosen": {"temperature": temperature}}
    return run


@torch.no_grad()
def predict_rows(run: Run, rows: Tensor, precision: torch.dtype | None = None) -> Tensor:
    """The logits for rows of `Photos.values`."""
    if isinstance(run.model, FrozenBackbone):
        return run.model.head(_standardised(run.model, rows))
    pictures = ImageSet(rows, torch.zeros(len(rows), dtype=torch.int64), run.classes)
    model = MirrorAverage(run.model) if run.mirror else run.model
    return evaluate(model, Batches(pictures, run.preprocessing), precision=precision).logits


def _standardised(model: FrozenBackbone, features: Tensor) -> Tensor:
    return model.standardise(features[..., None, None]).flatten(1)
