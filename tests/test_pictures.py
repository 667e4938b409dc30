"""A data set's figure is drawn from its record and the data on disk, or else has a stand-in."""

import ast
import copy
import gzip
import hashlib
import io
import pickle
import re
import shutil
import tarfile
import zipfile

import numpy as np
import pytest
import torch
from nbformat.v4 import new_output
from PIL import Image

from course import gallery
from tooling import chapters, pictures
from tooling.build import stage
from tooling.shown_data import MAY_BE_SHOWN
from tooling.stand_ins import STAND_INS, figures
from vislib import VislibError
from vislib.downloads import cifar10, weather

[SCRIPT] = chapters.find_chapters(["7"])
RUN_FIGURE = "the+figure+that+the+run+drew"


@pytest.fixture
def data(monkeypatch, tmp_path):
    monkeypatch.setenv("VISLIB_DATA", str(tmp_path / "data"))
    return tmp_path / "data"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def noise(*shape):
    return np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)


@pytest.fixture
def examples(data, monkeypatch):
    """Small data sets in the real layouts, and two pictures of each as chapters pass them."""
    colour, grey = noise(5, 3, 32, 32), noise(5, 28, 28)
    batch, name = pickle.dumps({"data": colour.reshape(5, -1)}), f"{cifar10.FOLDER}/data_batch_1"
    write(data / name, batch)
    monkeypatch.setitem(cifar10.CHECKSUMS, name, hashlib.md5(batch).hexdigest())
    write(data / "MNIST/raw/train-images-idx3-ubyte", bytes(16) + grey.tobytes())
    photos = []
    for kind, pixels in zip(weather.CLASSES, noise(4, 20, 30, 3), strict=True):
        Image.fromarray(pixels).save(buffer := io.BytesIO(), "JPEG")
        photos.append(write(data / "weather" / kind / f"{kind}1.jpg", buffer.getvalue()))
    return {
        "cifar10": torch.from_numpy(colour[[3, 1]]),
        "mnist": torch.from_numpy(grey[[3, 1], None]),
        "weather": [photos[3], photos[1]],
    }


@pytest.fixture
def run_showing(monkeypatch):
    """A run of chapter 7 in which the data-picture cell showed these pictures."""

    def run(name, shown):
        notebook = chapters.read_script(SCRIPT)
        [cell] = chapters.picture_cells(notebook)

        def display(figure, metadata):
            cell.outputs = [
                new_output("display_data", {"image/png": RUN_FIGURE}, metadata=metadata)
            ]

        monkeypatch.setattr(gallery, "display", display)
        gallery.show_data(name, shown, ["costs $5 or $6", torch.tensor(7)], 2)
        return notebook

    return run


@pytest.fixture
def built(tmp_path, monkeypatch):
    """The figure that a build gives that run, as a PNG, or "stand-in"."""
    monkeypatch.setattr(pictures, "draw_stand_in", lambda stand_in: "stand-in")

    def build(notebook):
        notebook = copy.deepcopy(notebook)
        pictures.add_pictures(SCRIPT, notebook, tmp_path / "cache")
        assert RUN_FIGURE not in str(notebook)
        return chapters.picture_cells(notebook)[0].outputs[0].data["image/png"]

    return build


def expected(shown):
    return pictures.as_png(shown, ["costs $5 or $6", "7"], 2)


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in [folder, *folder.rglob("*")]}


@pytest.mark.parametrize("name", MAY_BE_SHOWN)
def test_a_stored_record_gives_the_same_figure_for_as_long_as_the_data_is_there(
    data, examples, run_showing, built, name
):
    notebook = run_showing(name, examples[name])
    chapters.remove_data_pictures(notebook)
    chapters.remove_data_pictures(notebook)  # as when new prose is stored
    assert RUN_FIGURE not in str(notebook) and str(data) not in str(notebook)
    before = contents(data)
    assert built(notebook) == expected(examples[name])
    assert contents(data) == before
    shutil.rmtree(data)
    assert built(notebook) == "stand-in"
    assert not data.exists()


def test_a_picture_has_one_identity_whatever_the_order_of_its_channels():
    colour, grey = noise(32, 32, 3), noise(28, 28)
    assert gallery.identify(colour) == gallery.identify(torch.from_numpy(colour).permute(2, 0, 1))
    assert gallery.identify(grey) == gallery.identify(torch.from_numpy(grey)[None])
    assert gallery.identify(colour) != gallery.identify(colour[::-1])


@pytest.mark.parametrize(
    "damage", [lambda old: b"", lambda old: old[: len(old) // 2], lambda old: old[::-1]]
)
def test_damage_to_one_data_set_costs_only_its_own_figures(
    data, examples, run_showing, built, damage, capsys
):
    runs = {name: run_showing(name, shown) for name, shown in examples.items()}
    for name, folder in [("cifar10", cifar10.FOLDER), ("mnist", "MNIST"), ("weather", "weather")]:
        assert built(runs[name]) == expected(examples[name])
        for path in (data / folder).rglob("*"):
            if path.is_file():
                path.write_bytes(damage(path.read_bytes()))
        for archive in (cifar10.ARCHIVE.name, weather.ARCHIVE.name, "train-images-idx3-ubyte.gz"):
            write(data / archive, gzip.compress(bytes(5000))[:20])
        assert built(runs[name]) == "stand-in"
        assert f"lacks some of this figure's {name} pictures" in capsys.readouterr().err


def test_archives_serve_without_being_unpacked(data, examples, run_showing, built, monkeypatch):
    monkeypatch.setattr(weather, "FEWEST", 1)
    cases = [(run_showing(name, shown), expected(shown)) for name, shown in examples.items()]
    with tarfile.open(data / cifar10.ARCHIVE.name, "w:gz") as archive:
        archive.add(data / cifar10.FOLDER, cifar10.FOLDER)
    digits = data / "MNIST/raw/train-images-idx3-ubyte"
    write(data / f"{digits.name}.gz", gzip.compress(digits.read_bytes()))
    with zipfile.ZipFile(data / weather.ARCHIVE.name, "w") as archive:
        for photo in data.glob("weather/*/*"):
            archive.write(photo, f"dataset2/{photo.name}")
    for folder in (cifar10.FOLDER, "MNIST", "weather"):
        shutil.rmtree(data / folder)
    before = contents(data)
    for notebook, figure in cases:
        assert built(notebook) == figure
    assert contents(data) == before


def test_only_the_recorded_photos_matter(data, examples, run_showing, built):
    notebook, figure = run_showing("weather", examples["weather"]), expected(examples["weather"])
    (data / "weather/cloudy/cloudy1.jpg").rename(data / "weather/rain/rain0.jpg")
    assert built(notebook) == figure
    examples["weather"][0].unlink()
    assert built(notebook) == "stand-in"


def test_a_run_on_practice_data_does_not_pass_for_the_real_thing(examples, run_showing, built):
    assert built(run_showing("cifar10", 255 - examples["cifar10"])) == "stand-in"


@pytest.mark.parametrize("name", ["pennfudan", *MAY_BE_SHOWN])
def test_a_penn_fudan_photo_reaches_no_page_under_any_name(
    data, examples, run_showing, built, name
):
    assert set(MAY_BE_SHOWN) == {"cifar10", "mnist", "weather"}, "may the new one be reposted?"
    Image.fromarray(noise(40, 40, 3)).save(buffer := io.BytesIO(), "PNG")
    photo = write(data / "PennFudanPed/PNGImages/FudanPed00001.png", buffer.getvalue())
    notebook = run_showing(name, [photo, photo])
    assert built(notebook) == "stand-in"
    chapters.picture_cells(notebook)[0].outputs[0].metadata = {}  # drawn without show_data
    assert built(notebook) == "stand-in"


def test_a_failed_download_does_not_hold_up_the_others(monkeypatch, capsys):
    fetched = []

    def refuse(folder):
        raise VislibError("the server is down")

    downloads = {"cifar10": refuse, "mnist": fetched.append, "weather": fetched.append}
    monkeypatch.setattr(pictures, "DOWNLOADS", downloads | {"pennfudan": refuse})
    monkeypatch.setenv("VISLIB_PRACTICE", "1")
    assert (pictures.download(), fetched) == ([], [])
    monkeypatch.delenv("VISLIB_PRACTICE")
    assert (pictures.download(), len(fetched)) == (["cifar10"], 2)
    assert "the server is down" in capsys.readouterr().err


@pytest.mark.parametrize("script", chapters.find_chapters(), ids=lambda path: path.stem)
def test_each_data_picture_cell_calls_show_data_once_and_has_a_stand_in(script):
    notebook = chapters.read_script(script)
    assert len(chapters.picture_cells(notebook)) == len(STAND_INS.get(script.stem, []))
    for cell in chapters.code_cells(notebook):
        assert cell.source.count("show_data(") == ("data-picture" in chapters.tags(cell))
    for cell in chapters.picture_cells(notebook):  # the build would discard what these print
        names = {node.id for node in ast.walk(ast.parse(cell.source)) if isinstance(node, ast.Name)}
        assert not names & {"print", "claim"}


def test_with_no_data_every_page_has_its_stand_ins_and_no_notice(data, tmp_path):
    stage(tmp_path / "source", use_runs=False)
    for script in chapters.find_chapters():
        notebook = chapters.read_notebook(tmp_path / "source/book" / f"{script.stem}.ipynb")
        assert chapters.PICTURE_NOTICE.strip() not in str(notebook)
        cells = chapters.picture_cells(notebook)
        for cell, stand_in in zip(cells, STAND_INS.get(script.stem, []), strict=True):
            figure, caption = (output.data for output in cell.outputs)
            assert figure["image/png"] == pictures.draw_stand_in(stand_in)
            assert re.match(r"\*\*A stand-in.*book --pictures", caption["text/markdown"])
            assert cell.metadata.mystnb.image.alt == stand_in.alt
    assert not data.exists()


def test_the_stand_ins_show_what_their_captions_say():
    digits = [re.findall(r"\d", title) for title in figures.digits_right_and_wrong()[1]]
    assert [len(set(pair)) for pair in digits] == [1] * 8 + [2] * 8
    objects = [title.split("\nsaid ") for title in figures.worst_objects()[1]]
    assert [len(set(pair)) for pair in objects] == [2] * 8
    leads = [float(title.split()[-1]) for title in figures.easy_and_hard_objects()[1]]
    assert len(leads) == 16 and min(leads[:8]) > 2 and max(leads[8:]) < 0
    assert figures.cloudy_or_shine()[1] == ["labelled cloudy"] * 4 + ["labelled shine"] * 4
    skies = {title.partition(" (")[0] for title in figures.worst_skies()[1]}
    assert {"rain, called sunrise", "cloudy, called rain"} < skies
