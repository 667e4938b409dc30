"""Runs saved by earlier releases still open. Never regenerate the files in `released_runs`."""

import json
from pathlib import Path

import pytest
import torch
from PIL import Image

from vislib.familiarity import Memory, embed
from vislib.models import ARCHITECTURES
from vislib.prediction import probabilities
from vislib.runs import load_run, save_run

RELEASED = Path(__file__).parent / "released_runs"


@pytest.mark.parametrize("name", ["1-resnet", "1-fast_net", "2-resnet", "2-memory", "3-memory"])
def test_a_released_run_gives_the_answers_that_it_gave(name):
    run = load_run(RELEASED / name)
    [answer] = probabilities(run, [Image.linear_gradient("L").rotate(30).convert("RGB")]).tolist()
    assert run.classes == ["one", "two", "three"]
    assert answer == pytest.approx(run.metrics["answer_for_the_test_picture"], abs=1e-3)


@pytest.mark.parametrize("name", ["2-memory", "3-memory"])
def test_a_released_memory_judges_as_it_did_even_when_saved_again(name, tmp_path):
    save_run(load_run(RELEASED / name), tmp_path)
    run = load_run(tmp_path)
    pixels = run.preprocessing.pixels(Image.linear_gradient("L").rotate(200))
    _, rows = embed(run.model, [run.preprocessing(pixels[None])], precision=torch.float32)
    then = run.metrics["likeness_of_the_test_picture"]
    assert run.memory.likeness(rows).item() == pytest.approx(then, rel=1e-3)
    assert run.memory.limit == run.metrics["limit"]


def test_a_memory_of_format_2_is_still_compared_with_the_class_token():
    model, inputs = ARCHITECTURES["frozen_features"](name="test_vit"), torch.randn(4, 3, 224, 224)
    model.mean.normal_()
    tokens = torch.nn.functional.normalize(model.backbone.forward_features(inputs)[:, 0])
    likeness = Memory(tokens[:1], 0).likeness(embed(model, [inputs], precision=torch.float32)[1])
    torch.testing.assert_close(likeness, tokens @ tokens[0], atol=1e-4, rtol=0)


def test_released_architectures_keep_their_names_and_shapes():
    for name, shapes in json.loads((RELEASED / "1-shapes.json").read_text()).items():
        state = ARCHITECTURES[name]().state_dict()
        assert {key: list(values.shape) for key, values in state.items()} == shapes


def answer_with_patterned_weights(name, arguments):
    """These models are too large to keep, so their weights follow from their names."""
    model = ARCHITECTURES[name](classes=3, **arguments).eval()
    for key, values in model.state_dict().items():
        if values.is_floating_point() and not key.endswith(("running_var", "spread")):
            pattern = torch.sin(
                1.7 * torch.arange(values.numel()).double() ** 1.1 + sum(key.encode())
            )
            spread = (2 / values[0].numel()) ** 0.5 if values.ndim > 1 else 0.5
            values.copy_(spread * pattern.view(values.shape))
    inputs = torch.sin(torch.arange(3 * 224 * 224).double() ** 0.6).float().view(1, 3, 224, 224)
    return model(inputs)[0].tolist()


@pytest.mark.parametrize(
    "case",
    [
        one
        for path in sorted(RELEASED.glob("*-patterned.json"))
        for one in json.loads(path.read_text())
    ],
)
def test_large_released_architectures_compute_what_they_did(case):
    answer = answer_with_patterned_weights(case["architecture"], case["arguments"])
    assert answer == pytest.approx(case["logits"], abs=2e-3)
