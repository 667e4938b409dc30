import pytest
import torch
from torch import nn

from vislib.models import FastNet, mlp, mnist_cnn, mnist_linear, resnet, seven_conv, three_conv
from vislib.models.inspection import count_flops, count_parameters, layer_table
from vislib.models.resnet import BasicBlock
from vislib.models.views import MirrorAverage
from vislib.models.weather import small_cnn, weight_norm_cnn
from vislib.muon import Muon, orthogonalise


@pytest.mark.parametrize(
    ("build", "parameters"),
    [
        (mnist_linear, 785 * 10),
        (mnist_cnn, 10 * 32 + 289 * 64 + 3137 * 128 + 129 * 10),
        (mlp, 3073 * 512 + 513 * 2),
        (three_conv, 28 * 32 + 289 * 64 + 577 * 128 + 2049 * 512 + 513 * 10),
        (
            seven_conv,
            9 * (3 * 32 + 32 * 32 + 32 * 64 + 64 * 64 + 64 * 128 + 128 * 128 + 128 * 256)
            + 2 * (2 * 32 + 2 * 64 + 2 * 128 + 256)
            + 257 * 1024
            + 1025 * 10,
        ),
        (resnet, 11_173_962),
    ],
)
def test_parameter_counts_match_sums_by_hand(build, parameters):
    assert count_parameters(build()) == parameters
    shape = (1, 28, 28) if "mnist" in build.__name__ else (3, 32, 32)
    assert layer_table(build(), shape).endswith(f"{parameters:,}")


def test_flops_count_a_multiplication_and_an_addition_for_each_use_of_a_weight():
    assert count_flops(BasicBlock(3, 3)) == 2 * 2 * (3 * 3 * 9) * 32 * 32


def test_whitening_leaves_patches_uncorrelated_with_unit_variance():
    torch.manual_seed(0)
    inputs = torch.randn(200, 3, 32, 32) + 3 * torch.randn(200, 1, 1, 1)
    model = FastNet()
    model.whiten(inputs)
    outputs = model.whitening(inputs)[:, :12, ::2, ::2].transpose(0, 1).flatten(1)
    torch.testing.assert_close(
        outputs @ outputs.T / outputs.shape[1], torch.eye(12), atol=0.01, rtol=0
    )


def test_mirror_average_cannot_tell_left_from_right():
    model, inputs = MirrorAverage(three_conv()).eval(), torch.randn(2, 3, 32, 32)
    torch.testing.assert_close(model(inputs), model(inputs.flip(-1)))


@pytest.mark.parametrize("shape", [(16, 144), (64, 27)])
def test_orthogonalising_evens_out_singular_values_and_keeps_their_directions(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    result = orthogonalise(left * torch.linspace(1, 10, min(shape)) @ right).float()
    scales = left.T @ result @ right.T
    assert scales.diagonal().min() > 0.6 and scales.diagonal().max() < 1.3
    assert (scales - scales.diagonal().diag()).abs().max() < 0.05


def test_muon_is_nesterov_sgd_for_all_but_filters():
    ours, theirs = (nn.Parameter(torch.arange(6.0).view(2, 3)) for _ in range(2))
    settings = {"lr": 0.1, "momentum": 0.85, "weight_decay": 0.01}
    optimizers = [Muon([ours], **settings), torch.optim.SGD([theirs], nesterov=True, **settings)]
    for weight, optimizer in list(zip([ours, theirs], optimizers, strict=True)) * 3:
        optimizer.zero_grad()
        weight.sin().sum().backward()
        optimizer.step()
    torch.testing.assert_close(ours, theirs)


def test_the_weather_networks_match_sums_by_hand():
    kernels = 25 * (3 * 12 + 12 * 12 + 12 * 24 + 24 * 24)
    # Each channel also has a length, a bias, and batch norm's two; each class a length and a bias.
    assert count_parameters(weight_norm_cnn()) == kernels + 4 * 72 + (24 * 50 * 50 + 2) * 4
    kernels = 9 * (3 * 16 + 16 * 32 + 32 * 64 + 64 * 128)
    assert count_parameters(small_cnn()) == kernels + 2 * 240 + 129 * 4
