"""Grad-CAM, calibration, distillation and export."""

import json

import numpy as np
import onnxruntime
import pytest
import torch
import torchvision
from PIL import Image
from torch import nn
from torch.nn import functional

from vislib import VislibError
from vislib.calibration import fit_temperature
from vislib.cli import main
from vislib.distillation import distillation_loss
from vislib.export import export_onnx
from vislib.folders.head import apply_temperature
from vislib.gradcam import grad_cam
from vislib.models import ARCHITECTURES
from vislib.prediction import probabilities
from vislib.preprocessing import Preprocessing
from vislib.runs import PRETRAINED_CIFAR10, Run, load_run, save_run

MODELS = {  # each architecture's arguments, channels and size
    "mnist_cnn": ({}, 1, 28),
    "three_conv": ({}, 3, 32),
    "seven_conv": ({}, 3, 32),
    "resnet": ({"width": 4}, 3, 32),
    "pooled_resnet": ({}, 3, 32),
    "inception": ({}, 3, 32),
    "fast_net": ({}, 3, 32),
    "weight_norm_cnn": ({"size": 48}, 3, 48),
    "small_cnn": ({}, 3, 96),
    "timm": ({"name": "resnet18", "size": 64}, 3, 64),
    "frozen_backbone": ({"name": "test_vit", "size": 64}, 3, 64),
}
CUDA = pytest.param(
    "cuda", marks=pytest.mark.skipif(not torch.cuda.is_available(), reason="no CUDA")
)


@pytest.mark.parametrize("device", ["cpu", CUDA])
def test_grad_cam_is_the_class_activation_map_of_a_resnet(device):
    torch.manual_seed(0)
    model, inputs = torchvision.models.resnet18(num_classes=3).eval(), torch.randn(3, 3, 64, 96)
    maps = nn.Sequential(*list(model.children())[:-2])(inputs)
    model.fc.weight.data += 0.01
    wanted = torch.einsum("nc,nchw->nhw", model.fc.weight, maps).relu()
    wanted = functional.interpolate(wanted[None], (64, 96), mode="bilinear")[0]
    heat = grad_cam(model.to(device), inputs, torch.arange(3))
    assert torch.allclose(heat, wanted / wanted.amax(dim=(1, 2), keepdim=True), atol=1e-2)
    assert not torch.allclose(
        heat, grad_cam(model, inputs, torch.arange(3), model.layer2), atol=0.1
    )


@pytest.mark.parametrize("name", MODELS)
def test_grad_cam_works_on_every_cnn_and_leaves_it_as_it_was(name):
    torch.manual_seed(0)
    arguments, channels, size = MODELS[name]
    model = ARCHITECTURES[name](classes=6, **arguments).train()
    before = {key: values.clone() for key, values in model.state_dict().items()}
    with torch.no_grad():
        heat = grad_cam(model, torch.randn(6, channels, size, size), torch.arange(6))
    assert heat.shape == (6, size, size) and heat.min() >= 0 and heat.max() == 1
    assert model.training and all(weight.grad is None for weight in model.parameters())
    assert all(torch.equal(before[key], values) for key, values in model.state_dict().items())


def test_grad_cam_refuses_a_model_with_no_maps():
    with pytest.raises(VislibError, match="feature maps"):
        grad_cam(ARCHITECTURES["mlp"](), torch.randn(1, 3, 32, 32))


@pytest.mark.parametrize("sharpened", [0.3, 1, 4])
def test_the_temperature_undoes_a_known_distortion(sharpened):
    torch.manual_seed(0)
    inputs, layer = torch.randn(5000, 8), nn.Linear(8, 4)
    honest = 4 * layer(inputs).detach()
    labels = honest.softmax(dim=1).multinomial(1)[:, 0]
    assert fit_temperature(sharpened * honest, labels) == pytest.approx(sharpened, rel=0.1)
    apply_temperature(layer, 0.25)
    assert torch.allclose(layer(inputs), honest, atol=1e-5)


def test_a_few_right_answers_do_not_make_a_model_certain():
    logits, labels = torch.eye(2).repeat(3, 1), torch.arange(6) % 2
    confidence = (logits / fit_temperature(logits, labels)).softmax(dim=1).max()
    assert confidence == pytest.approx(1 - 1 / 16, abs=0.01)


def test_distillation_has_the_gradient_that_its_paper_gives():
    torch.manual_seed(0)
    student, teacher = torch.randn(5, 4, requires_grad=True), torch.randn(5, 4)
    distillation_loss(student, teacher, temperature=2).backward()
    wanted = 2 * ((student / 2).softmax(dim=1) - (teacher / 2).softmax(dim=1)) / 5
    assert torch.allclose(student.grad, wanted, atol=1e-6)


@pytest.mark.parametrize("name", ["shipped", "mnist_cnn", "weight_norm_cnn", "frozen_backbone"])
def test_onnx_runtime_agrees_with_pytorch(tmp_path, name):
    torch.manual_seed(0)
    folder = PRETRAINED_CIFAR10
    if name != "shipped":
        folder, (arguments, channels, size) = tmp_path, MODELS[name]
        steps = Preprocessing(size, (0.4,) * channels, (0.2,) * channels)
        model = ARCHITECTURES[name](classes=2, **arguments)
        save_run(Run(model, ["晴れ", 'a "b"'], steps, name, arguments), folder)
    assert main(["export", str(folder), str(tmp_path / "model.onnx")]) == 0
    assert b"site-packages" not in (tmp_path / "model.onnx").read_bytes()

    run, session = load_run(folder), onnxruntime.InferenceSession(tmp_path / "model.onnx")
    notes = {
        key: json.loads(text) for key, text in session.get_modelmeta().custom_metadata_map.items()
    }
    assert notes["classes"] == run.classes
    steps = Preprocessing(**notes["preprocessing"])
    for count in (1, 7):
        pictures = [
            Image.radial_gradient("L").rotate(9 * n, translate=(50, n)) for n in range(count)
        ]
        inputs = steps(torch.stack([steps.pixels(picture) for picture in pictures]))
        [logits] = session.run(None, {"pictures": inputs.numpy()})
        assert np.allclose(
            torch.tensor(logits).softmax(dim=1), probabilities(run, pictures), atol=1e-4
        )


@pytest.mark.parametrize("name", ["mine.onnx", "run.json"])
def test_export_overwrites_nothing(tmp_path, capsys, name):
    (tmp_path / name).write_text("mine")
    assert main(["export", str(PRETRAINED_CIFAR10), str(tmp_path / name)]) == 1
    assert name in capsys.readouterr().err and (tmp_path / name).read_text() == "mine"


def test_a_model_that_onnx_cannot_express_gets_a_message_and_no_file(tmp_path):
    class Eigenvalues(nn.Module):
        def forward(self, pictures):
            return torch.linalg.eigvalsh(pictures[:, 0])

    run = Run(Eigenvalues(), ["a", "b"], Preprocessing(2, (0.5,), (0.5,)))
    with pytest.raises(VislibError, match="cannot express"):
        export_onnx(run, tmp_path / "model.onnx")
    assert not list(tmp_path.iterdir())
