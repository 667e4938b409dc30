"""How long each short command takes, against the floor of importing PyTorch."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import skimage.data
from PIL import Image

from benchmarks.common import record
from benchmarks.digit_pages import random_text
from vislib.digits.pages import Page, compose_page
from vislib.runs import PRETRAINED_CIFAR10

ROUNDS = 5
VISLIB = ["-m", "vislib"]
COMMANDS = {
    "import torch": ["-c", "import torch"],
    "--help": [*VISLIB, "--help"],
    "data cifar10": [*VISLIB, "data", "cifar10"],
    "train --list": [*VISLIB, "train", "--list"],
    "predict": [*VISLIB, "predict", str(PRETRAINED_CIFAR10), "cat.jpg"],
    "digits": [*VISLIB, "digits", "page.jpg"],
    "export": [*VISLIB, "export", str(PRETRAINED_CIFAR10), "model.onnx"],
}


def main() -> None:
    times: dict[str, list[float]] = {name: [] for name in COMMANDS}
    with tempfile.TemporaryDirectory() as folder:
        phone = (4000, 3000)
        Image.fromarray(skimage.data.chelsea()).resize(phone).save(Path(folder, "cat.jpg"))
        page = compose_page(random_text(5, 10, seed=0), Page(height=250))
        page.resize(phone).save(Path(folder, "page.jpg"))
        for _ in range(ROUNDS):
            Path(folder, "model.onnx").unlink(missing_ok=True)
            for name, arguments in COMMANDS.items():
                start = time.perf_counter()
                command = [sys.executable, *arguments]
                subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
                times[name].append(time.perf_counter() - start)
    record("commands", {"seconds": {name: statistics.median(some) for name, some in times.items()}})


if __name__ == "__main__":
    main()
