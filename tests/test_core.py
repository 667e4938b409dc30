"""The core stays small and apart from the applications, and takes a learner's own things."""

import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from importlinter.cli import lint_imports
from torch import nn
from torch.utils.data import DataLoader

from tooling import chapters
from vislib import VislibError, load_folder
from vislib.datasets import ImageSet, Splits
from vislib.experiments import train_recipe
from vislib.folders.training import train_folder
from vislib.practice import draw_sky
from vislib.recipes import RECIPES
from vislib.runs import load_run, save_run


def modules_loaded_by(module):
    code = f"import sys, {module}; print(*sys.modules)"
    return subprocess.check_output(
        [sys.executable, "-c", code], cwd=chapters.ROOT, text=True
    ).split()


def test_imports_go_one_way():
    assert lint_imports(str(chapters.ROOT / "pyproject.toml"), no_cache=True) == 0


def test_the_loop_loads_little_of_ours_and_nothing_for_files():
    loaded = modules_loaded_by("vislib.training")
    ours = [name.removeprefix("vislib.") for name in loaded if name.startswith("vislib.")]
    files = [chapters.ROOT / "vislib" / f"{name}.py" for name in ["__init__", *ours]]
    assert "training" in ours and sum(file.read_bytes().count(b"\n") for file in files) <= 450
    assert not {"pooch", "PIL", "pillow_heif", "safetensors", "torchvision"} & {*loaded}


def test_the_recipes_load_no_application():
    assert not {"cv2", "torchvision", "vislib.folders", "vislib.digits"} & {
        *modules_loaded_by("vislib.recipes")
    }


def test_load_folder_divides_as_the_command_does(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("vislib.folders.scratch.EPOCHS", 1)
    for kind in ("rain", "shine"):
        (tmp_path / "skies" / kind).mkdir(parents=True)
        for number in range(14):
            sky = draw_sky(kind, np.random.default_rng(number % 11))
            sky.save(tmp_path / "skies" / kind / f"{number}.png")
    (tmp_path / "skies/rain/broken.jpg").write_text("")
    splits = load_folder(tmp_path / "skies", 24)
    assert "broken.jpg" in capsys.readouterr().err

    train_folder(tmp_path / "skies", tmp_path / "run", backbone=None)
    listed = json.loads((tmp_path / "run/photos.json").read_bytes())
    for name, split in zip(splits._fields, splits, strict=True):
        paths = [tmp_path / "skies" / one["path"] for one in listed if one.get("split") == name]
        assert split.paths == paths and split.name == "skies"
        assert [path.parent.name for path in paths] == [split.classes[n] for n in split.labels]
    inputs, labels = next(iter(DataLoader(splits.train, batch_size=5)))
    assert torch.equal(inputs, splits.train.images[:5] / 255) and inputs.shape == (5, 3, 24, 24)


class Mine(nn.Sequential):
    def __init__(self, classes=2):
        super().__init__(nn.Flatten(), nn.Linear(48, classes))


@pytest.mark.parametrize("architecture", [Mine, lambda: Mine(3), Mine(3)])
def test_a_recipe_trains_a_model_of_ones_own_and_names_no_other_data(tmp_path, architecture):
    labels = torch.arange(30) % 3
    images = (255 * torch.eye(3)[labels]).byte()[..., None, None].expand(-1, -1, 4, 4)
    data = ImageSet(images, labels, ["red", "green", "blue"])
    recipe = replace(RECIPES["three-conv"], architecture=architecture, epochs=60)
    run = train_recipe(recipe, Splits(data, data, data), report=lambda _: None)
    assert (run.metrics["test_accuracy"], run.metrics["data"]) == (1, "your own pictures")
    save_run(run, tmp_path)
    assert torch.equal(load_run(tmp_path, Mine(3)).model[1].weight, run.model[1].weight.cpu())
    with pytest.raises(VislibError, match="no architecture 'mine'"):
        train_recipe(replace(recipe, architecture="mine"), Splits(data, data, data))
    with pytest.raises(VislibError, match="1000 outputs, for 3 classes"):
        train_recipe(replace(recipe, architecture=Mine(1000)), Splits(data, data, data))
