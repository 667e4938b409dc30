"""What follows training: strangers, spreadsheets, a new folder's score, and the demo page."""

import base64
import csv
import json
import shutil
import threading
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image
from playwright.sync_api import expect

from vislib.cli import main
from vislib.demo import make_app, open_server
from vislib.familiarity import remember
from vislib.folders import scratch
from vislib.folders.training import train_folder
from vislib.practice import draw_sky
from vislib.prediction import predict
from vislib.runs import PRETRAINED_CIFAR10, load_run
from vislib.spreadsheets import as_text

CLASSES = {"=1+1": "rain", "aube é": "sunrise"}


def fill(root, count, seed):
    random = np.random.default_rng(seed)
    for name, kind in CLASSES.items():
        (root / name).mkdir(parents=True)
        for number in range(count):
            draw_sky(kind, random).save(root / name / f"{number}.jpg")
    return root


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """A run, its photos (of which one is filed under the wrong class), and new photos."""
    root = tmp_path_factory.mktemp("next")
    (
        fill(root / "train/train", 20, seed=0),
        fill(root / "train/test", 2, 1),
        fill(root / "new", 10, 2),
    )
    (root / "train/train/aube é/0.jpg").rename(root / "train/train/=1+1/misfiled.jpg")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(scratch, "EPOCHS", 8)
        train_folder(root / "train", root / "run", backbone=None)
    return root


def test_the_wrong_label_heads_the_list(place):
    assert load_run(place / "run").metrics["suspects"][0]["path"] == "train/=1+1/misfiled.jpg"
    page = (place / "run/report.html").read_text(encoding="utf-8")
    assert "misfiled.jpg" in page.partition("Labels to check")[2]


def test_a_stranger_is_marked_and_a_run_with_no_memory_does_not_say(place, tmp_path, capsys):
    Image.new("RGB", (90, 90), "lime").save(path := tmp_path / "lawn.png")
    assert main(["predict", str(place / "run"), str(path), str(place / "new"), "--json"]) == 0
    stranger, *proper = (one["unfamiliar"] for one in json.loads(capsys.readouterr().out))
    assert stranger is True and sum(proper) <= 3
    assert next(predict(load_run(PRETRAINED_CIFAR10), path)).unfamiliar is None


@pytest.mark.parametrize("seed", range(3))
def test_copies_do_not_make_new_photos_seem_unfamiliar(seed):
    torch.manual_seed(seed)
    known, new = (torch.randn(count, 16) + 1 for count in (400, 2000))
    memory = remember(known.repeat(3, 1), torch.zeros(1200), torch.arange(400).repeat(3))
    assert 0.02 < (memory.likeness(new) < memory.limit).float().mean() < 0.1
    assert (memory.likeness(-new) < memory.limit).all()


@pytest.mark.parametrize("seed", range(3))
def test_a_photo_halfway_between_two_classes_is_unfamiliar(seed):
    torch.manual_seed(seed)
    centres, labels = 1 + 0.5 * torch.randn(2, 200), torch.arange(100) % 2
    memory = remember(centres[labels] + torch.randn(100, 200), labels, torch.arange(100))
    between = centres.mean(dim=0) + 0.9 * torch.randn(500, 200)  # near to many, as it is less odd
    assert (memory.likeness(between) < memory.limit).float().mean() > 0.6


def test_predictions_go_to_a_new_csv_file(place, tmp_path, capsys):
    command = ["predict", str(place / "run"), str(place / "new"), "--csv", str(tmp_path / "a.csv")]
    assert main(command) == 0
    written = (tmp_path / "a.csv").read_bytes()
    rows = list(csv.DictReader(written.decode("utf-8-sig").splitlines()))
    assert written.startswith(b"\xef\xbb\xbf") and {row["label"] for row in rows} == {
        "'=1+1",
        "aube é",
    }
    for row, answer in zip(rows, predict(load_run(place / "run"), place / "new"), strict=True):
        chances = [float(row[f"P({name})"]) for name in CLASSES]
        assert (
            chances == pytest.approx(answer.probabilities, abs=1e-5) and row["path"] == answer.path
        )
    assert main(command) == 1 and "already exists" in capsys.readouterr().err
    assert (tmp_path / "a.csv").read_bytes() == written


def test_only_names_that_a_spreadsheet_would_change_are_marked():
    changed = ["=A1", "+1", "-x", "@me", " =A1", "\tx", "007", "3-4", "1e5", "1.50", "1" * 16]
    assert [as_text(name) for name in changed] == [f"'{name}" for name in changed]
    assert [as_text(name) for name in ["cat", "0", "12", "1.jpg"]] == ["cat", "0", "12", "1.jpg"]


def test_a_new_folder_is_scored_by_name_and_without_the_training_photos(place, tmp_path, capsys):
    shutil.copytree(place / "new/aube é", tmp_path / "Aube é")  # alone, it would be class 0
    right = [one.label == "aube é" for one in predict(load_run(place / "run"), tmp_path)]
    shutil.copy(place / "train/train/aube é/5.jpg", tmp_path / "Aube é/old.jpg")
    assert main(["score", str(place / "run"), str(tmp_path), "--json"]) == 0
    printed = capsys.readouterr()
    scores = json.loads(printed.out)
    assert scores["test_photos"] == 10 and scores["test_accuracy"] == np.mean(right) > 0.8
    assert "or their copies: 1" in printed.err and "says nothing of =1+1" in printed.err
    shutil.copytree(place / "new/=1+1", tmp_path / "snow")
    assert main(["score", str(place / "run"), str(tmp_path)]) == 1
    assert "no class 'snow'" in capsys.readouterr().err


def test_the_demo_answers_only_under_its_own_name(place):
    client = make_app(load_run(place / "run")).test_client()
    assert client.get("/").status_code == 200
    assert client.get("/", headers={"Host": "example.org"}).status_code == 400


def test_the_demo_page_takes_a_file_a_drop_and_the_webcam(place, browser, tmp_path):
    names = ["</script><b>rain</b>", "aube é"]
    server = open_server(replace(load_run(place / "run"), classes=names))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    camera = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with browser.browser_type.launch(executable_path=shutil.which("chromium"), args=camera) as own:
        page = own.new_page()
        page.goto(f"http://127.0.0.1:{server.port}")

        def shows(text):
            expect(page.locator("#verdict")).to_contain_text(text, timeout=60_000)

        page.set_input_files("input", place / "new/=1+1/0.jpg")
        shows(names[0])
        dropped = page.evaluate_handle(
            """data => { const transfer = new DataTransfer();
                transfer.items.add(new File([Uint8Array.fromBase64(data)], "a"));
                return transfer }""",
            base64.b64encode((place / "new/aube é/0.jpg").read_bytes()).decode(),
        )
        page.dispatch_event("#stage", "drop", {"dataTransfer": dropped})
        shows(names[1])
        (tmp_path / "notes.jpg").write_text("<html>")
        page.set_input_files("input", tmp_path / "notes.jpg")
        shows("notes.jpg: empty, or not a picture")
        page.click("button")
        shows("Unfamiliar")  # Chromium's stand-in for a camera shows a green card
        assert page.locator("progress").count() == 2 and page.locator("b").count() == 0
    server.shutdown()
