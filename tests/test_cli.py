import json
import signal
import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from vislib.cli import main
from vislib.datasets import Splits
from vislib.experiments import train_recipe
from vislib.recipes import RECIPES, adamw
from vislib.runs import PRETRAINED_CIFAR10, load_run, save_run

pytestmark = pytest.mark.usefixtures("practice")
TRAIN = ["train", "bird-plane-mlp", "--out"]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", RECIPES)
def test_every_recipe_is_listed_and_learns(name, capsys, random_backbones):
    assert main(["train", "--list"]) == 0
    assert name in capsys.readouterr().out
    recipe = replace(RECIPES[name], epochs=3, batch_size=50, sizes=())
    chosen = slice(None, None, 4) if name.startswith("weather") else slice(200)
    splits = Splits(*(split.subset(chosen) for split in recipe.load()))
    history = train_recipe(recipe, splits).metrics["history"]
    assert history[-1]["loss"] < history[0]["loss"]


def test_train_then_predict(tmp_path, capsys):
    assert main([*TRAIN, str(tmp_path / "run"), "--seed", "2"]) == 0
    assert capsys.readouterr().out.startswith("practice test accuracy")
    metrics = json.loads((tmp_path / "run/metrics.json").read_text())
    assert (metrics["classes"], metrics["seed"]) == (["airplane", "bird"], 2)
    assert metrics["test_accuracy"] > 0.9
    assert metrics["train_seconds"] >= sum(epoch["seconds"] for epoch in metrics["history"])
    logged = EventAccumulator(str(tmp_path / "run/tensorboard")).Reload().Scalars("loss/train")
    assert [point.value for point in logged] == pytest.approx(
        [e["loss"] for e in metrics["history"]]
    )

    bird = RECIPES["bird-plane-mlp"].load().test.only(["bird"]).images[0]
    photo = tmp_path / "a bird é.png"
    Image.fromarray(bird.permute(1, 2, 0).numpy()).save(photo)
    assert main(["predict", str(tmp_path / "run"), "gone.jpg", str(photo), "--json"]) == 1
    printed = capsys.readouterr()
    [answer] = json.loads(printed.out)
    assert answer.pop("confidence") == pytest.approx(1, abs=0.3)
    assert answer == {"path": str(photo), "label": "bird", "unfamiliar": None}
    assert "gone.jpg" in printed.err and "practice" in printed.err

    before = contents(tmp_path)
    assert main([*TRAIN, str(tmp_path / "run"), "--seed", "2"]) == 1
    assert contents(tmp_path) == before


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, capsys, stop):
    stopped, unbroken = tmp_path / "stopped", tmp_path / "unbroken"
    with subprocess.Popen(
        [sys.executable, "-m", "vislib", *TRAIN, stopped],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if "epoch  2:" in line)
        process.send_signal(getattr(signal, stop))
        assert "Traceback" not in process.stderr.read()

    before = contents(stopped)
    assert main([*TRAIN, str(stopped), "--seed", "1"]) == 1
    assert "another, unfinished run" in capsys.readouterr().err
    assert contents(stopped) == before

    assert main([*TRAIN, str(stopped)]) == main([*TRAIN, str(unbroken)]) == 0
    assert "Resuming" in capsys.readouterr().err
    weights = [(folder / "model.safetensors").read_bytes() for folder in (stopped, unbroken)]
    assert weights[0] == weights[1]
    assert {path.name for path in stopped.iterdir()} == {path.name for path in unbroken.iterdir()}


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["train"], "--list"),
        (["train", "cifar-90", "--out", "new"], "cifar-90"),
        (["train", "cifar10-90"], "--out"),
        ([*TRAIN, "."], "metrics.json"),
        ([*TRAIN, "metrics.json"], "metrics.json"),
        (["predict", "nowhere", "a.jpg"], "nowhere"),
        (["predict", str(PRETRAINED_CIFAR10), "metrics.json"], "metrics.json"),
    ],
)
def test_a_mistake_gets_one_line_that_names_it(tmp_path, monkeypatch, capsys, arguments, named):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "metrics.json").write_text("mine")
    assert main(arguments) == 1
    [line] = [line for line in capsys.readouterr().err.splitlines() if "PRACTICE" not in line]
    assert named in line
    assert list(contents(tmp_path).values()) == [b"mine"]


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], "torch"),
        (["predict", PRETRAINED_CIFAR10, "blank.png"], "torchvision"),
        (["digits", "blank.png"], "torchvision"),
    ],
)
def test_a_command_imports_nothing_slow_that_it_can_do_without(tmp_path, arguments, unwanted):
    Image.new("RGB", (40, 30), "white").save(tmp_path / "blank.png")
    command = [sys.executable, "-X", "importtime", "-m", "vislib", *arguments]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in result.stderr.splitlines()}
    assert "vislib.cli" in imported and unwanted not in imported


@pytest.mark.parametrize(
    ("metrics", "said"),
    [
        ({"recipe": "mnist-cnn", "data": "MNIST"}, "vislib digits"),
        ({"backbone": None, "data": "MNIST"}, ""),  # a folder of that name
        ({}, ""),
    ],
)
def test_predict_warns_only_of_runs_that_were_not_made_for_photos(tmp_path, capsys, metrics, said):
    save_run(replace(load_run(PRETRAINED_CIFAR10), metrics=metrics), tmp_path)
    Image.new("RGB", (40, 30)).save(tmp_path / "photo.png")
    assert main(["predict", str(tmp_path), str(tmp_path / "photo.png")]) == 0
    warning = capsys.readouterr().err
    assert said in warning and bool(warning) == bool(said)


def test_a_recipe_that_diverges_says_what_to_try_and_saves_no_run(tmp_path, monkeypatch, capsys):
    reckless = replace(RECIPES["three-conv"], optimizer=partial(adamw, rate=1e30))
    monkeypatch.setitem(RECIPES, "three-conv", reckless)
    assert main(["train", "three-conv", "--out", str(tmp_path)]) == 1
    assert "Try a learning rate" in capsys.readouterr().err
    assert not list(tmp_path.glob("*.safetensors"))


def test_predict_takes_folders_and_files_together(tmp_path, capsys):
    names = [f"album/{number:02}.png" for number in range(20)] + ["album/deep/x.JPG", "one.png"]
    for name in [*names, "album/.hidden/x.png"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("RGB", (40, 30), "teal").save(tmp_path / name, "PNG")
    (tmp_path / "album/notes.txt").write_text("mine")
    (tmp_path / "empty").mkdir()
    command = ["predict", str(PRETRAINED_CIFAR10), "--json"]
    assert main([*command, str(tmp_path / "album"), str(tmp_path / "one.png")]) == 0
    answers = json.loads(capsys.readouterr().out)
    assert [answer["path"] for answer in answers] == [str(tmp_path / name) for name in names]

    assert main([*command, str(tmp_path / "empty"), str(tmp_path / "one.png")]) == 1
    printed = capsys.readouterr()
    assert len(json.loads(printed.out)) == 1 and "empty: there are no photos" in printed.err
