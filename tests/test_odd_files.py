"""Files and folders as people bring them, through each command that reads pictures."""

import json
import shutil
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from vislib.cli import main
from vislib.digits.pages import Page, compose_page
from vislib.folders.layout import find_layout
from vislib.folders.photos import read_photos
from vislib.practice import draw_sky
from vislib.preprocessing import Preprocessing
from vislib.runs import PRETRAINED_CIFAR10

TEXT = "204\n857"
CLEAN = compose_page(TEXT, Page(paper=(255, 255, 255), ink=(0, 0, 0), noise=0)).convert("L")
CLEAN = CLEAN.point(lambda value: 255 * (value > 128))  # which every format can hold


def oriented(orientation):
    def save(path):
        exif = Image.Exif()
        exif[274] = {6: 8, 8: 6}.get(orientation, orientation)  # the turn that undoes it
        stored = CLEAN.copy()
        stored.info["exif"] = exif.tobytes()
        exif[274] = orientation
        ImageOps.exif_transpose(stored).save(path, "JPEG", exif=exif, quality=98)

    return save


def converted(mode, kind, **options):
    return lambda path: CLEAN.convert(mode).save(path, kind, quality=98, **options)


def deep(kind):
    return lambda path: Image.fromarray(np.array(CLEAN, "u2") * 250 + 300).save(path, kind)


def on_nothing(path):
    Image.merge("LA", [Image.new("L", CLEAN.size), ImageOps.invert(CLEAN)]).save(path, "PNG")


def absurd(path):
    CLEAN.save(path, "PNG")
    content = bytearray(path.read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    path.write_bytes(content)


def truncated(path):
    CLEAN.save(path, "JPEG")
    path.write_bytes(path.read_bytes()[:2000])


GOOD = {
    "palette.jpg": converted("P", "PNG"),
    "one bit.tif": converted("1", "PNG"),
    "print.jpeg": converted("CMYK", "JPEG"),
    "moving.jpg": converted("L", "GIF", save_all=True, append_images=[ImageOps.invert(CLEAN)]),
    "web.webp": converted("RGB", "WEBP"),
    "old.bmp": converted("RGB", "BMP"),
    "IMG_1.HEIC": converted("RGB", "HEIF"),
    "phone.JPG": converted("RGB", "HEIF"),
    "a é 猫 $1.jfif": converted("L", "JPEG"),
    "deep.png": deep("PNG"),
    "deep.tiff": deep("TIFF"),
    "stroke.png": on_nothing,
    **{f"turned {number}.jpg": oriented(number) for number in [0, *range(2, 9)]},
}
BAD = {
    "empty": lambda path: path.write_bytes(b""),
    "not a picture": lambda path: path.write_text("<!doctype html><title>403</title>"),
    "cut short": truncated,
    "250,000,000": absurd,
}


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Trains on the folder, and gives what became of each file."""
    monkeypatch.setattr("vislib.folders.scratch.EPOCHS", 2)

    def run(folder):
        assert main(["train", str(folder), "--scratch", "--out", str(tmp_path / "run")]) == 0
        return {one["path"]: one for one in json.loads((tmp_path / "run/photos.json").read_text())}

    return run


def skies(root, *folders, count=6):
    random = np.random.default_rng(0)
    for folder in folders:
        (root / folder).mkdir(parents=True)
        for number in range(count):
            draw_sky("shine", random).save(root / folder / f"{number}.jpg")
    return root


@pytest.mark.parametrize("name", GOOD)
def test_an_odd_file_gives_the_answers_of_a_clean_one(tmp_path, capsys, name):
    folder = skies(tmp_path, "a", "b")
    clean, odd = folder / "a/clean.png", folder / "a" / name
    CLEAN.save(clean)
    GOOD[name](odd)

    assert main(["digits", str(odd)]) == 0
    assert capsys.readouterr().out == f"{TEXT}\n"

    assert main(["predict", str(PRETRAINED_CIFAR10), str(clean), str(odd), "--json"]) == 0
    expected, answer = json.loads(capsys.readouterr().out)
    assert answer["label"] == expected["label"]
    assert answer["confidence"] == pytest.approx(expected["confidence"], abs=0.02)

    photos = read_photos(find_layout(folder), Preprocessing.unscaled(32))
    pixels = dict(zip((photo.path for photo in photos.files), photos.values.int(), strict=True))
    assert (pixels[odd] - pixels[clean]).abs().max() < 10


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_file_is_named_with_its_cause_by_every_command(tmp_path, capsys, train, cause):
    folder = skies(tmp_path / "photos", "a", "b")
    BAD[cause](bad := folder / "a/bad.jpg")
    for command in (["digits"], ["predict", str(PRETRAINED_CIFAR10)]):
        assert main([*command, str(bad)]) == 1
        [line] = capsys.readouterr().err.splitlines()
        assert str(bad) in line and cause in line
    assert cause in train(folder)["a/bad.jpg"]["skipped"]
    assert str(bad) in capsys.readouterr().err.split("epoch")[0]


def test_every_odd_file_at_once_among_clutter(tmp_path, train):
    folder = skies(tmp_path / "photos", "猫", "é b", ".ipynb_checkpoints", "__MACOSX/猫", count=24)
    for name in ["猫/._0.jpg", ".DS_Store", "猫/Thumbs.db", "README.md"]:
        (folder / name).write_text("clutter")
    for name, save in GOOD.items():
        save(folder / "猫" / name)
    Image.open(folder / "猫/0.jpg").resize((120, 80)).save(folder / "猫/small copy.jpg")
    shutil.copy(folder / "猫/1.jpg", folder / "é b/also here.jpg")

    photos = train(folder)
    assert {one.get("label") for one in photos.values()} == {"猫", "é b", None}
    assert [path for path, one in photos.items() if "skipped" in one] == ["README.md"]
    versions = [f"猫/{name}" for name in GOOD]
    for copies in (versions, ["猫/0.jpg", "猫/small copy.jpg"], ["猫/1.jpg", "é b/also here.jpg"]):
        assert len({photos[path]["split"] for path in copies}) == 1
    assert "more than one label: 1" in (tmp_path / "run/report.html").read_text(encoding="utf-8")


def test_a_zipped_split_is_kept(tmp_path, train):
    splits = {"train": "train", "valid": "validation", "test": "test"}
    folder = skies(tmp_path / "photos", *(f"zip/{one}/{name}" for one in splits for name in "ab"))
    for path, photo in train(folder).items():
        _, split, label, _ = path.split("/")
        assert (photo["split"], photo["label"]) == (splits[split], label)
