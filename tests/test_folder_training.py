"""From a folder to a run, a report, predictions and an ONNX file, as a user does it."""

import json
import os
import shutil
import subprocess
import sys
import threading
from html.parser import HTMLParser
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import numpy as np
import pytest
import skimage.data
import torch
from PIL import Image, ImageOps

from vislib import VislibError, preprocessing
from vislib.cli import main
from vislib.folders.head import choose_head, first_as_good
from vislib.folders.report import _over_photo
from vislib.folders.scoring import score_folder
from vislib.folders.training import train_folder
from vislib.gradcam import grad_cam
from vislib.models.backbones import DEFAULT_BACKBONE
from vislib.practice import draw_sky
from vislib.prediction import predict
from vislib.runs import load_run

CLASSES = {"<i>$晴れ$": "shine", "aube é": "sunrise", "rain & co": "rain"}
if sys.platform == "win32":  # which allows no angle brackets in a name
    CLASSES["$晴れ$"] = CLASSES.pop("<i>$晴れ$")
TINY = "test_vit"  # one of timm's own models for tests

pytestmark = pytest.mark.filterwarnings("error:Glyph")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr("vislib.folders.scratch.EPOCHS", 12)
    root, random = tmp_path / "my photos", np.random.default_rng(0)
    for name, kind in CLASSES.items():
        (root / name).mkdir(parents=True)
        for number in range(12):
            draw_sky(kind, random).save(root / name / f"{number}.jpg")
    (root / "aube é/broken.jpg").write_text("<html>")
    return root


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def read(path):
    return json.loads(path.read_text())


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.text, self.sources = "", []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_data(self, data):
        self.text += data

    def handle_starttag(self, tag, attributes):
        self.sources += [value for name, value in attributes if name in ("src", "href")]


@pytest.mark.parametrize(
    "how", [["--scratch"], ["--backbone", TINY], ["--backbone", "test_resnet"]]
)
def test_the_whole_path(folder, tmp_path, capsys, random_backbones, how):
    before, out = contents(folder), tmp_path / "run"
    assert main(["train", str(folder), "--out", str(out), *how]) == 0
    printed, metrics = capsys.readouterr(), read(out / "metrics.json")
    assert "broken.jpg" in printed.err and "report.html" in printed.out
    assert metrics["classes"] == sorted(CLASSES) and metrics["train_seconds"] > 0
    assert metrics["test_interval"][0] < metrics["test_accuracy"] >= 0.8
    assert (metrics["folds"], metrics["test_photos"]) == (5, 36)
    assert contents(folder) == before

    page = Page(out / "report.html")
    assert all(name in page.text for name in [*CLASSES, "aube é/broken.jpg: empty, or not a"])
    assert len(page.sources) >= 9 and all(source.startswith("data:") for source in page.sources)
    assert not any(str(tmp_path).encode() in data for data in contents(out).values() if data)

    assert main(["predict", str(out), str(folder), "--json"]) == 1
    printed = capsys.readouterr()
    answers = {answer["path"]: answer["label"] for answer in json.loads(printed.out)}
    assert len(answers) == 36 and "broken.jpg" in printed.err
    listed = [photo for photo in read(out / "photos.json") if "label" in photo]
    assert np.mean([answers[str(folder / one["path"])] == one["label"] for one in listed]) > 0.9

    finished = contents(out)
    assert main(["train", str(folder), "--out", str(out), *how]) == 1
    assert contents(out) == finished


@pytest.mark.parametrize(
    "how", [{"backbone": None}, {"backbone": TINY}, {"backbone": TINY, "fine_tune": True}]
)
def test_the_saved_run_gives_the_score_on_the_users_test(folder, tmp_path, random_backbones, how):
    root, random = tmp_path / "split", np.random.default_rng(9)
    shutil.copytree(folder, root / "train")
    for name in CLASSES:  # with many wrong labels, so that the score is no round number
        (root / "test" / name).mkdir(parents=True)
        for number, kind in enumerate(random.choice([*CLASSES.values()], 7)):
            draw_sky(kind, random).save(root / "test" / name / f"{number}.jpg")
    run = train_folder(root, tmp_path / "run", precision=torch.float32, **how)
    assert run.metrics["test_accuracy"] == score_folder(tmp_path / "run", root)["test_accuracy"]
    assert ("fine_tuned" in run.metrics["chosen"]) == ("fine_tune" in how)


def test_each_photo_is_decoded_once_besides_those_in_the_report(folder, tmp_path, monkeypatch):
    opened, load = [], preprocessing.load_image
    monkeypatch.setattr(
        preprocessing, "load_image", lambda path, **how: opened.append(path) or load(path, **how)
    )
    train_folder(folder, tmp_path / "run", backbone=None)
    opened = [path for path in opened if not isinstance(path, Image.Image)]
    assert (len(set(opened)), len(opened)) == (37, 37 + 4)


@pytest.mark.parametrize("backbone", [None, TINY])
def test_the_test_photos_shape_nothing(folder, tmp_path, random_backbones, backbone):
    root, weights = tmp_path / "split", []
    shutil.copytree(folder, root / "train")
    for kind in ("shine", "rain"):
        for seed, name in enumerate(CLASSES, start=9):
            (root / "test" / name).mkdir(parents=True, exist_ok=True)
            draw_sky(kind, np.random.default_rng(seed)).save(root / "test" / name / "0.jpg")
        torch.manual_seed(0)
        train_folder(root, tmp_path / kind, backbone=backbone)
        weights.append((tmp_path / kind / "model.safetensors").read_bytes())
    assert weights[0] == weights[1]


def test_a_leak_in_the_users_own_split_is_reported(folder, tmp_path, random_backbones):
    shutil.copytree(folder, tmp_path / "split/train")
    (tmp_path / "split/test/aube é").mkdir(parents=True)
    shutil.copy(folder / "aube é/0.jpg", tmp_path / "split/test/aube é")
    draw_sky("sunrise", np.random.default_rng(9)).save(tmp_path / "split/test/aube é/new.jpg")
    train_folder(tmp_path / "split", tmp_path / "run", backbone=TINY)
    assert "1 of 2 test photos are copies" in Page(tmp_path / "run/report.html").text


@pytest.mark.parametrize("change", [False, True])
def test_a_stopped_run_resumes_only_on_the_same_photos(
    folder, tmp_path, monkeypatch, capsys, change
):
    def stop(writer, epoch):
        if epoch.number == 3:
            raise KeyboardInterrupt

    command = ["train", str(folder), "--scratch", "--out"]
    with monkeypatch.context() as patch:
        patch.setattr("vislib.logs.log_epoch", stop)
        assert main([*command, str(tmp_path / "stopped")]) == 130
    if change:
        draw_sky("rain", np.random.default_rng(9)).save(folder / "rain & co/0.jpg")
    assert (
        main([*command, str(tmp_path / "stopped")]) == main([*command, str(tmp_path / "new")]) == 0
    )
    assert ("Resuming" in capsys.readouterr().err) != change
    first, second = (
        (tmp_path / name / "model.safetensors").read_bytes() for name in ("stopped", "new")
    )
    assert first == second and not list(tmp_path.glob("stopped/checkpoint*"))


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("size", [(240, 80), (90, 200), (100, 100)])
def test_the_reports_heat_lies_over_what_the_model_saw(size, padded):
    photo = Image.new("L", size)
    photo.paste(255, (10, 10, 40, 40))
    steps = preprocessing.Preprocessing(224, (0,), (1,), whole=True, padded=padded)
    heat = _over_photo(steps.pixels(photo).float(), size[::-1], padded)
    assert ((heat > 190).numpy() != (np.array(photo) > 0)).sum() < 130  # the square's outline


def test_from_scratch_tells_left_from_right(tmp_path):
    random = np.random.default_rng(0)
    for name, lean in [("left", 45), ("right", -45)]:
        (tmp_path / "photos" / name).mkdir(parents=True)
        for number in range(12):
            stripes = draw_sky("rain", random).rotate(lean).crop((70, 30, 170, 130))
            stripes.save(tmp_path / "photos" / name / f"{number}.png")
    run = train_folder(tmp_path / "photos", tmp_path / "run", backbone=None)
    assert run.metrics["test_accuracy"] == 1


def test_the_run_is_never_saved_among_the_photos(folder, tmp_path):
    (tmp_path / "link").symlink_to(folder)
    before = contents(folder)
    for out in (folder, folder / "runs/first", tmp_path / "link/run"):
        with pytest.raises(VislibError, match="is inside"):
            train_folder(folder, out, backbone=None)
    assert contents(folder) == before


@pytest.mark.parametrize(
    "name", ["nonsense", "resnet200", "resnet18.nonsense", "hf-hub:someone/model"]
)
def test_an_unknown_backbone_is_named(folder, tmp_path, name):
    with pytest.raises(VislibError, match=f"timm has no .*{name}"):
        train_folder(folder, tmp_path / "run", backbone=name)
    assert not (tmp_path / "run").exists()


def test_a_failed_download_says_so_and_trains_nothing(folder, tmp_path):
    class Forbidding(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(403)

        do_GET = do_HEAD

    with ThreadingHTTPServer(("127.0.0.1", 0), Forbidding) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HUB_OFFLINE": "0"}
        result = subprocess.run(
            [sys.executable, "-m", "vislib", "train", folder, "--out", tmp_path / "run"],
            env=os.environ | hub | {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "c")},
            capture_output=True, text=True,
        )  # fmt: skip
        server.shutdown()
    assert result.returncode == 1 and "Traceback" not in result.stderr
    assert "Could not download" in result.stderr and "--scratch" in result.stderr
    assert not (tmp_path / "run").exists()


def test_a_class_of_20_is_found_beside_one_of_2000():
    torch.manual_seed(0)
    labels = torch.cat([torch.zeros(2000), torch.ones(20), torch.arange(400) % 2]).long()
    features = torch.randn(len(labels), 4) + 1.5 * labels[:, None]
    known = torch.arange(len(labels)) < 2020
    validation = known & (torch.arange(len(labels)) % 5 == 0)
    head = choose_head(
        features, labels, [(known & ~validation, validation)], known, {"all": torch.ones(4) > 0}
    )
    right = head.layer(features[~known]).argmax(dim=1) == labels[~known]
    assert right[0::2].float().mean() > 0.85 and right[1::2].float().mean() > 0.85


@pytest.mark.parametrize("useful", [False, True])
def test_optional_features_are_used_only_if_they_help(useful):
    torch.manual_seed(0)
    labels, validation = torch.arange(200) % 2, torch.arange(200) >= 100
    features = torch.randn(200, 204)
    features[:, 200:] += 0.7 * (2 * labels[:, None] - 1)
    features[:, :200] += 0.5 * useful * (2 * labels[:, None] - 1)
    choices = {"some": torch.arange(204) >= 200, "all": torch.arange(204) >= 0}
    head = choose_head(features, labels, [(~validation, validation)], ~validation, choices)
    assert bool(head.layer.weight[:, :200].any()) == useful


def test_a_lead_that_luck_explains_does_not_change_the_features():
    plain, luck = torch.ones(100), torch.tensor([0.5, -0.5] * 50)  # a standard error of 0.05
    assert first_as_good({"plain": plain, "more": plain + luck - 0.04}) == "plain"
    assert first_as_good({"plain": plain, "more": plain + luck - 0.06}) == "more"
    assert first_as_good({"plain": plain[:1], "more": plain[:1] / 2}) == "more"


@pytest.mark.skipif(
    not huggingface_hub.try_to_load_from_cache(f"timm/{DEFAULT_BACKBONE}", "model.safetensors"),
    reason="needs the default backbone's weights, which `vislib train FOLDER` fetches",
)
@pytest.mark.usefixtures("no_hub")
def test_the_default_backbone_learns_objects_and_grad_cam_finds_them(tmp_path):
    random = np.random.default_rng(0)
    photos = {"cat": skimage.data.chelsea(), "cup": skimage.data.coffee()}
    for name, pixels in photos.items():
        (tmp_path / "photos" / name).mkdir(parents=True)
        for number in range(8):
            top, left = random.integers(90, size=2)
            part = Image.fromarray(pixels[top : top + 210, left + 80 : left + 320])
            part.rotate(45 * number).save(tmp_path / "photos" / name / f"{number}.jpg")
    train_folder(tmp_path / "photos", tmp_path / "run")
    run = load_run(tmp_path / "run")
    assert [one.label for one in predict(run, tmp_path / "photos")] == ["cat"] * 8 + ["cup"] * 8

    halves = [np.array(ImageOps.fit(Image.fromarray(one), (112, 224))) for one in photos.values()]
    pair = run.preprocessing(torch.tensor(np.hstack(halves)).permute(2, 0, 1))
    cat, cup = grad_cam(run.model, torch.stack([pair, pair]), torch.tensor([0, 1]))
    assert (
        cat[:, :112].sum() > 3 * cat[:, 112:].sum() and cup[:, 112:].sum() > 3 * cup[:, :112].sum()
    )
