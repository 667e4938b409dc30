"""`vislib train FOLDER` beside fastai's first lesson, as whole processes. It needs fastai 2.9.

Both get three quarters of the weather photos. The rest, which share no group with those, are
scored afterwards, off the clock.
"""

import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import Any

import torch
from fastai.vision.all import load_learner

from benchmarks.common import record
from vislib.folders.weather import read_weather
from vislib.models.backbones import timm_model
from vislib.prediction import predict
from vislib.runs import load_run
from vislib.splitting import deal

SEEDS = (1, 2)


def timed(*arguments: object) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True, stdout=sys.stderr)
    return time.perf_counter() - start


def ours(folder: Path, out: Path, seed: int, test: list[Path]) -> tuple[float, list[str]]:
    seconds = timed("vislib", "train", folder, "--out", out, "--seed", seed)
    return seconds, [vars(one)["label"] for one in predict(load_run(out), test)]


def fastai(folder: Path, out: Path, seed: int, test: list[Path]) -> tuple[float, list[str]]:
    seconds = timed("benchmarks.fastai_lesson", folder, out, seed)
    learner = load_learner(out)
    chances, _ = learner.get_preds(dl=learner.dls.test_dl(test))
    return seconds, [learner.dls.vocab[label] for label in chances.argmax(dim=1).tolist()]


def main(scratch: Path) -> None:
    timm_model(pretrained=True)  # neither side is timed on its download
    timm_model(name="resnet18.tv_in1k", pretrained=True)
    photos = read_weather(32)
    runs: dict[str, list[dict[str, float]]] = {"vislib": [], "fastai": []}
    for seed in SEEDS:
        held, folder = deal(photos.labels, photos.groups, [3, 1], seed) == 1, scratch / str(seed)
        test = [photos.files[index] for index in torch.where(held)[0]]
        for photo in (photos.files[index] for index in torch.where(~held)[0]):
            (folder / photo.label).mkdir(parents=True, exist_ok=True)
            shutil.copy(photo.path, folder / photo.label)
        for name, way in {"vislib": ours, "fastai": fastai}.items():
            seconds, said = way(folder, scratch / f"{name}{seed}", seed, [one.path for one in test])
            accuracy = mean(one.label == label for one, label in zip(test, said, strict=True))
            runs[name].append({"seconds": seconds, "accuracy": accuracy, "tested": len(test)})

    totals = {name: sum(run["seconds"] for run in some) for name, some in runs.items()}
    results: dict[str, Any] = {"seeds": SEEDS, "runs": runs}
    record("folder_speed", results | {"times_sooner": totals["fastai"] / totals["vislib"]})


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as place:
        main(Path(place))
