"""One HTML page, with its pictures inside it, on how far a folder's model can be trusted."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import torch
from matplotlib.figure import Figure
from PIL import Image
from torch import Tensor
from torch.nn import functional

from vislib.errors import VislibError
from vislib.evaluation import Evaluation
from vislib.folders.layout import Photo
from vislib.folders.photos import Photos
from vislib.gradcam import grad_cam, overlay
from vislib.images import load_image
from vislib.plots import plot_history
from vislib.runs import Run
from vislib.training import Epoch

MOST_SHOWN, FEWEST_SHOWN = 12, 4
LARGEST_MATRIX = 40  # classes; beyond that, a list of the commonest confusions reads better


def make_report(run: Run, photos: Photos, scored: Tensor, logits: Tensor) -> str:
    """`logits` are the scored photos'. Names are escaped by the template, so they stay text."""
    result = Evaluation(0, logits, photos.labels[scored])
    labels, layout, confusion = result.labels, photos.layout, result.confusion
    files = [photo for photo, chosen in zip(photos.files, scored, strict=True) if chosen]
    confused = [
        (int(confusion[true, said]), run.classes[true], run.classes[said])
        for true, said in confusion.nonzero().tolist()
        if true != said
    ]
    template = Path(__file__).with_name("report.html").read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters["percent"] = lambda share: "–" if share is None else f"{share:.1%}"
    environment.filters["relative"] = layout.relative
    return environment.from_string(template).render(
        **run.metrics,
        commonest=labels.bincount(minlength=1).max().item() / max(1, len(labels)),
        portraits=[_portrait(layout.folder / one["path"]) for one in run.metrics["suspects"]],
        curves=_curves([Epoch(**epoch) for epoch in run.metrics["history"]]),
        confusion=confusion.tolist() if len(run.classes) <= LARGEST_MATRIX else None,
        confused=sorted(confused, reverse=True),
        examples=_worst_answers(run, files, result),
        conflicts=photos.conflicts(),
        repeats=len(photos.groups) - len(photos.groups.unique()),
        skipped=photos.skipped(),
    )


def _over_photo(heat: Tensor, shape: tuple[int, int], padded: bool) -> Tensor:
    """Bring the heat on the model's square to the photo's height and width, without any bars."""
    side = max(shape)
    heat = functional.interpolate(heat[None], side if padded else shape, mode="bilinear")[0, 0]
    top, left = (heat.shape[0] - shape[0]) // 2, (heat.shape[1] - shape[1]) // 2
    return heat[top : top + shape[0], left : left + shape[1]]


def _worst_answers(run: Run, files: list[Photo], result: Evaluation) -> list[dict[str, Any]]:
    """The most confident mistakes, and then the closest calls if there are few."""
    confidences, answers = result.logits.softmax(dim=1).max(dim=1)
    wrong = answers != result.labels
    order = torch.where(wrong, -confidences, confidences).argsort()
    examples = []
    for index in order[: min(max(int(wrong.sum()), FEWEST_SHOWN), MOST_SHOWN)].tolist():
        try:
            picture = run.preprocessing.open(files[index].path)
        except VislibError:  # it was moved during training, which is no reason to lose the run
            continue
        inputs = run.preprocessing(run.preprocessing.pixels(picture)[None])
        picture.thumbnail((256, 256))
        heat = grad_cam(run.model, inputs, answers[[index]])
        heat = _over_photo(heat, picture.size[::-1], run.preprocessing.padded)
        examples.append(
            {
                "photo": files[index],
                "answer": run.classes[answers[index]],
                "confidence": confidences[index].item(),
                "picture": _embed(picture),
                "heat": _embed(overlay(torch.tensor(np.array(picture)).permute(2, 0, 1), heat)),
            }
        )
    return examples


def _portrait(path: Path) -> str | None:
    try:
        picture = load_image(path, at_least=160)
    except VislibError:  # as above
        return None
    picture.thumbnail((160, 160))
    return _embed(picture)


def _curves(history: list[Epoch]) -> str:
    buffer = io.BytesIO()
    figure = Figure(figsize=(8, 3.2), layout="constrained")  # without pyplot, so with no window
    plot_history(history, figure).savefig(buffer, format="png", dpi=150)
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def _embed(picture: Image.Image) -> str:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=85)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
