"""Saved runs, and predictions from them."""

import json

import pytest
import skimage.data
import timm
import torch
from PIL import Image
from torch import nn

from vislib import VislibError
from vislib.batches import Batches
from vislib.cli import main
from vislib.datasets import load_cifar10
from vislib.evaluation import evaluate
from vislib.models import resnet
from vislib.models.backbones import preprocessing_for
from vislib.models.views import MirrorAverage
from vislib.prediction import predict, probabilities
from vislib.preprocessing import Preprocessing
from vislib.runs import PRETRAINED_CIFAR10, Run, load_run, save_run

CAT = Image.fromarray(skimage.data.chelsea())
PREPROCESSING = Preprocessing(16, (0.1, 0.2, 0.3), (0.4, 0.5, 0.6))


@pytest.fixture
def run(tmp_path):
    arguments = {"width": 4, "blocks": [1]}
    model = resnet(2, **arguments).to(memory_format=torch.channels_last)
    made = Run(model, ["猫", "a $b"], PREPROCESSING, "resnet", arguments, True, {"seed": 7})
    save_run(made, tmp_path)
    return made


def test_a_run_comes_back_whole(run, tmp_path):
    loaded = load_run(tmp_path)
    assert vars(loaded) | {"model": None} == vars(run) | {"model": None}
    torch.testing.assert_close(probabilities(loaded, [CAT]), probabilities(run, [CAT]))


def test_a_run_is_not_overwritten_unasked(run, tmp_path):
    run.classes = ["new", "names"]
    with pytest.raises(VislibError, match="already holds a run"):
        save_run(run, tmp_path)
    assert load_run(tmp_path).classes == ["猫", "a $b"]


def test_a_model_of_ones_own_is_passed_in(tmp_path):
    saved, blank = nn.Linear(3, 2), nn.Linear(3, 2)
    save_run(Run(saved, ["a", "b"], PREPROCESSING), tmp_path)
    with pytest.raises(VislibError, match=r"load_run\(folder, model\)"):
        load_run(tmp_path)
    with pytest.raises(VislibError, match="does not fit"):
        load_run(tmp_path, nn.Linear(4, 2))
    assert torch.equal(load_run(tmp_path, blank).model.weight, saved.weight)


@pytest.mark.parametrize("name", ["run.json", "metrics.json", "model.safetensors"])
@pytest.mark.parametrize("damage", ["cut", "flipped", "pickle", "missing"])
def test_a_damaged_or_foreign_file_is_named(run, tmp_path, capsys, name, damage):
    path = tmp_path / name
    content = path.read_bytes()
    path.unlink()
    if damage == "pickle":
        torch.save(run.model, path)
    elif damage != "missing":
        path.write_bytes(content[:-9] + (b"\xff" + content[-8:] if damage == "flipped" else b""))
    with pytest.raises(VislibError, match=name):
        load_run(tmp_path)
    for command, file in [("predict", "cat.jpg"), ("export", "model.onnx")]:
        assert main([command, str(tmp_path), str(tmp_path / file)]) == 1
        assert name in capsys.readouterr().err


@pytest.mark.parametrize(
    "change",
    [{"mean": [value, 0, 0]} for value in ("n/a", None, float("nan"), float("inf"))]
    + [{"std": [0, 1, 1]}, {"std": [1]}, {"size": "16"}, {"size": 0}],
)
def test_unusable_preprocessing_is_refused_and_not_turned_into_answers(run, tmp_path, change):
    description = json.loads((tmp_path / "run.json").read_text())
    description["preprocessing"] |= change
    (tmp_path / "run.json").write_text(json.dumps(description))
    with pytest.raises(VislibError, match=r"run\.json is damaged"):
        load_run(tmp_path)


def test_a_newer_format_asks_for_an_update(run, tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(VislibError, match="version 99; update"):
        load_run(tmp_path)


def test_answers_stay_with_their_files_around_bad_ones(run, tmp_path):
    pictures = [Image.new("RGB", (20, 30), (3 * index, 0, 0)) for index in range(70)]
    paths = [tmp_path / f"{index}.png" for index in range(70)]
    for index in set(range(70)) - {3, 64}:
        pictures[index].save(paths[index])
    expected = probabilities(run, pictures).amax(dim=1)
    for index, answer in enumerate(predict(run, paths)):
        if index in (3, 64):
            assert str(paths[index]) in str(answer) and isinstance(answer, VislibError)
        else:
            assert answer.path == str(paths[index])
            assert answer.confidence == pytest.approx(expected[index].item(), abs=1e-5)


def test_the_shipped_run_names_the_cat():
    shipped = load_run(PRETRAINED_CIFAR10)
    assert shipped.classes[probabilities(shipped, [CAT]).argmax()] == "cat"


def test_the_shipped_run_scores_what_it_records(real_data):
    shipped = load_run(PRETRAINED_CIFAR10)
    test = Batches(load_cifar10().test, shipped.preprocessing)
    accuracy = evaluate(MirrorAverage(shipped.model), test).accuracy
    assert accuracy == pytest.approx(shipped.metrics["test_accuracy"], abs=0.002)
    assert accuracy >= 0.9


@pytest.mark.parametrize(
    ("architecture", "arguments"),
    [
        (None, {}),
        ("timm", {}),
        ("test_resnet", {}),
        ("timm", {"name": "test_resnet", "pretrained": True, "classes": 2}),
    ],
)
def test_a_timm_model_opens_however_it_was_described(tmp_path, architecture, arguments):
    model = timm.create_model("test_resnet", num_classes=2)
    made = Run(model, ["a", "b"], preprocessing_for(model, 64), architecture, arguments)
    save_run(made, tmp_path)
    loaded = load_run(tmp_path)
    assert loaded.preprocessing == made.preprocessing and made.preprocessing.crop < 1
    torch.testing.assert_close(probabilities(loaded, [CAT]), probabilities(made, [CAT]))


@pytest.mark.parametrize("change", ["arguments", "classes", "architecture", "layer"])
def test_a_run_that_would_not_open_as_it_is_is_not_saved(run, tmp_path, change):
    if change == "layer":  # the same weights, but other answers
        run.model[0][2] = nn.Tanh()
    else:
        setattr(run, change, {"arguments": {}, "classes": [*"abc"], "architecture": "net"}[change])
    with pytest.raises(VislibError, match="architecture=None"):
        save_run(run, tmp_path / "new")
    assert not (tmp_path / "new").exists()


@pytest.mark.parametrize("name", ["model.safetensors", "metrics.json"])
def test_another_programs_file_is_not_overwritten(run, tmp_path, name):
    (theirs := tmp_path / "theirs").mkdir()
    (theirs / name).write_text("theirs")
    with pytest.raises(VislibError, match=name):
        save_run(run, theirs)
    assert [path.read_text() for path in theirs.iterdir()] == ["theirs"]


@pytest.mark.parametrize("from_folder", [False, True])
def test_overwriting_removes_the_old_models_report_but_no_other(run, tmp_path, from_folder):
    run.metrics = {"loss": torch.tensor(0.5)}
    for name in ["report.html", "photos.json"][: 1 + from_folder]:
        (tmp_path / name).write_text("")
    for _ in range(2):
        save_run(run, tmp_path, overwrite=True)
    assert (tmp_path / "report.html").exists()  # the weights are the same
    nn.init.zeros_(run.model[-1].weight)
    save_run(run, tmp_path, overwrite=True)
    assert (tmp_path / "report.html").exists() != from_folder


@pytest.mark.parametrize("name", ["resnet18.tv_in1k", "resnet50.a1_in1k"])
@pytest.mark.parametrize("size", [(451, 300), (123, 777), (224, 224)])
def test_preprocessing_is_timms_own(name, size):
    with torch.device("meta"):
        model = timm.create_model(name)
    theirs = timm.data.create_transform(**timm.data.resolve_data_config(model=model))
    ours, picture = preprocessing_for(model), CAT.resize(size)
    torch.testing.assert_close(ours(ours.pixels(picture)), theirs(picture))
