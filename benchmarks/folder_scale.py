"""Time and peak memory of the folder commands, as photos grow in number and in size.

The photos are CIFAR-10's, enlarged, so the accuracies also say how the backbones do on objects.
Measuring memory needs Linux, which never reports less for a child than this process held.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageChops

from benchmarks.common import record
from vislib.datasets import ImageSet, load_cifar10

RESNET50 = ("--backbone", "resnet50.a1_in1k")
CASES: dict[tuple[int, int], list[tuple[str, ...]]] = {  # (photos, width): the options of each run
    (200, 640): [()],
    (200, 4000): [()],
    (2000, 640): [(), RESNET50, ("--scratch",)],
    (20_000, 640): [(), ("--scratch",)],
}


def write_photos(pictures: ImageSet, folder: Path, width: int) -> None:
    size = (width, width * 3 // 4)
    # Grain makes the files as large, and as slow to decode, as a camera's.
    grain = Image.fromarray(
        np.random.default_rng(0).integers(12, size=(*size[::-1], 3), dtype="uint8")
    )
    for number, (pixels, label) in enumerate(zip(pictures.images, pictures.labels, strict=True)):
        path = folder / pictures.classes[label] / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        picture = Image.fromarray(pixels.permute(1, 2, 0).numpy()).resize(size)
        ImageChops.add(picture, grain, offset=-6).save(path, quality=92)


def measure(*arguments: str | Path) -> dict[str, Any]:
    start = time.perf_counter()
    command = [sys.executable, "-m", "vislib", *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{command} failed")
    return {"seconds": time.perf_counter() - start, "peak_gigabytes": usage.ru_maxrss / 1e6}


def main() -> None:
    pictures, results = load_cifar10().train, {}
    for (count, width), runs in CASES.items():
        with tempfile.TemporaryDirectory() as scratch:
            folder, title = Path(scratch, "photos"), f"{count} photos {width} wide"
            write_photos(pictures.subset(slice(count)), folder, width)
            for number, options in enumerate(runs):
                out = Path(scratch, str(number))
                result = measure("train", folder, "--out", out, *options)
                metrics = json.loads((out / "metrics.json").read_text())
                result |= {name: metrics[name] for name in ("test_accuracy", "test_interval")}
                results[" ".join(["train", title, *options])] = result
            if count <= 2000:
                results[f"predict {title}"] = measure("predict", Path(scratch, "0"), folder)
    results["floor_gigabytes"] = measure("--help")["peak_gigabytes"]
    record("folder_scale", results)


if __name__ == "__main__":
    main()
