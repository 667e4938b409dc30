"""The digit reader beside its rivals: python -m benchmarks.digits DIGITS MARKS

Each folder holds photos and `truth.tsv`, with the columns `file` and `text`. docs/benchmarks.md
says more, and how to install RapidOCR.
"""

import csv
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from rapidocr_onnxruntime import RapidOCR

from benchmarks.common import record
from benchmarks.digit_pages import PAGES, mnist_hand, random_sums, random_text, score
from vislib import load_image
from vislib.datasets import load_mnist
from vislib.digits import read_digits
from vislib.digits.pages import Hand, Page, compose_page
from vislib.experiments import train_recipe
from vislib.prediction import probabilities
from vislib.recipes import RECIPES
from vislib.runs import Run

Reader = Callable[[Path], str]


def read_as_tutorials_do(run: Run, path: Path) -> str:
    """Threshold at 128, contours of area 100 or more from left to right, 30% padding, resize."""
    mask = np.where(np.array(load_image(path).convert("L")) < 128, 255, 0).astype(np.uint8)
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    boxes = sorted(tuple(cv2.boundingRect(one)) for one in contours if cv2.contourArea(one) >= 100)
    crops = [np.pad(mask[y : y + h, x : x + w], int(0.3 * max(w, h))) for x, y, w, h in boxes]
    pictures = [Image.fromarray(crop).resize((28, 28)) for crop in crops]
    return "".join(map(str, probabilities(run, pictures).argmax(dim=1).tolist())) if crops else ""


def median_seconds(reader: Reader, path: Path) -> float:
    """From the file to its text, with the model loaded and warm."""
    seconds = []
    for _ in range(8):
        start = time.perf_counter()
        reader(path)
        seconds.append(time.perf_counter() - start)
    return statistics.median(seconds[1:])


def compose_pages(folder: Path, hand: Hand) -> dict[str, list[tuple[Path, str]]]:
    pages: dict[str, list[tuple[Path, str]]] = {name: [] for name in PAGES}
    for seed, name in enumerate([*PAGES] * 5):
        text, path = random_text(3, 8, seed), folder / f"{seed}.jpg"
        compose_page(text, PAGES[name], seed, hand).save(path, quality=85)
        pages[name].append((path, text))
    return pages


def compare_speed(readers: dict[str, Reader], folder: Path, hand: Hand) -> dict[str, dict]:
    results: dict[str, dict] = {}
    for name, shape, page in [
        ("12 megapixels", (5, 10), Page(height=200, margin=2, blur=0.006, shadow=0.3)),
        (
            "12 megapixels, squared",
            (5, 10),
            Page(height=200, margin=2, blur=0.006, rules="squared"),
        ),
        ("100 digits", (8, 13), Page(height=40)),
        ("1,000 digits", (25, 40), Page(height=40)),
    ]:
        text, path = random_text(*shape, seed=0), folder / "timed.jpg"
        text = text[:107] if name == "100 digits" else text  # 100, and seven line ends
        photo = compose_page(text, page, hand=hand)
        photo = photo.resize((4000, 3000)) if "megapixels" in name else photo
        photo.save(path, quality=90)
        results[name] = {
            method: {"seconds": median_seconds(reader, path), **score([(reader(path), text)])}
            for method, reader in readers.items()
        }
    return results


def read_truth(folder: Path, line_end: str) -> list[tuple[Path, str]]:
    with (folder / "truth.tsv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    return [(folder / row["file"], row["text"].replace(line_end, "\n")) for row in rows]


def score_marks(cases: list[tuple[Image.Image, str]], turns: list[int]) -> dict[str, float]:
    """Signs and letters count too. Lines below the last labelled one do not."""
    readings = []
    for (photo, text), turn in product(cases, turns):
        lines = read_digits(photo.rotate(90 * turn, expand=True)).text.split("\n")
        truth = re.sub(r"[^\d\s.,+×/()=-]", "?", text)
        readings.append(("".join(lines[: text.count("\n") + 1]), truth))
    return score(readings, signs=True)


def main() -> None:
    mnist, engine = load_mnist(), RapidOCR()
    cnn = train_recipe(RECIPES["mnist-cnn"], mnist, report=partial(print, file=sys.stderr))
    readers: dict[str, Reader] = {
        "vislib": lambda path: read_digits(path).text,
        "tutorials": partial(read_as_tutorials_do, cnn),
        "RapidOCR": lambda path: "".join(line[1] for line in engine(str(path))[0] or []),
    }

    def compare(cases: list[tuple[Path, str]]) -> dict[str, dict[str, float]]:
        return {
            method: score([(reader(path), text) for path, text in cases])
            for method, reader in readers.items()
        }

    cases, marks = read_truth(Path(sys.argv[1]), "/"), read_truth(Path(sys.argv[2]), "|")
    with tempfile.TemporaryDirectory() as folder:
        hand = mnist_hand(mnist.test)
        speed = compare_speed(readers, Path(folder), hand)
        pages = compose_pages(Path(folder), hand)
        composed = {
            name: {method: one["pooled"] for method, one in compare(some).items()}
            for name, some in pages.items()
        }
    composed["all"] = {m: statistics.mean(kind[m] for kind in composed.values()) for m in readers}
    results = {"photos": compare(cases), "composed_pages": composed, "speed": speed}

    sums = [random_sums(3, seed) for seed in range(100, 100 + 2 * len(PAGES))]
    styles = enumerate(zip(sums, [*PAGES.values()] * 2, strict=True))
    kinds = {
        "photos": [(load_image(path, at_least=1200), text) for path, text in cases],
        "photos with signs": [(load_image(path, at_least=1200), text) for path, text in marks],
        "composed sums": [(compose_page(text, page, n, hand), text) for n, (text, page) in styles],
    }
    every_mark = {
        name: {"upright": score_marks(some, [0]), "turned": score_marks(some, [1, 2, 3])}
        for name, some in kinds.items()
    }
    record("digits", results | {"every_mark": every_mark})


if __name__ == "__main__":
    main()
