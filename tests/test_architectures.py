"""Chapter 11's networks, against other implementations and published counts."""

import pytest
import timm
import torch
import torchvision
from timm.layers.cbam import CbamModule
from torch import nn

from vislib.models.attention import CBAM
from vislib.models.inception import InceptionBlock
from vislib.models.inspection import count_parameters
from vislib.models.resnet import pooled_resnet, resnet, resnet50, resnet101


def assert_same_function(ours, theirs, *shape):
    values = theirs.state_dict().values()
    pairs = zip(ours.state_dict().items(), values, strict=True)
    ours.load_state_dict({name: value.view(mine.shape) for (name, mine), value in pairs})
    inputs = torch.randn(2, *shape)
    torch.testing.assert_close(ours(inputs), theirs(inputs))


@pytest.mark.parametrize(
    ("build", "name"), [(resnet, "resnet18"), (resnet50, "resnet50"), (resnet101, "resnet101")]
)
def test_resnets_compute_what_torchvisions_do_with_the_small_stem(build, name):
    theirs = torchvision.models.get_model(name, num_classes=10)
    theirs.conv1, theirs.maxpool = nn.Conv2d(3, 64, 3, padding=1, bias=False), nn.Identity()
    assert_same_function(build(), theirs, 3, 16, 16)


def test_cbam_computes_what_timms_does():
    theirs = CbamModule(128)
    assert_same_function(CBAM(128), theirs, 128, 5, 5)


def test_se_resnet50_has_the_parameters_of_timms():
    ours = resnet(1000, (3, 4, 6, 3), bottleneck=True, attention="se")
    larger_stem = 64 * 3 * (49 - 9)
    assert count_parameters(ours) + larger_stem == count_parameters(timm.create_model("seresnet50"))


def test_the_inception_block_is_the_papers_3a():
    block = InceptionBlock(192, 256)
    weights = sum(weight.numel() for weight in block.parameters() if weight.ndim == 4)
    assert weights == 192 * (64 + 96 + 16 + 32) + 9 * 96 * 128 + 25 * 16 * 32
    features = torch.zeros(2, 192, 7, 7)
    assert [branch(features).shape[1] for branch in block.branches] == [64, 128, 32, 32]
    assert block(features).shape == (2, 256, 7, 7)


def test_a_plain_network_has_the_resnets_layers_but_no_way_round_them():
    plain, residual = (resnet(blocks=[3], width=8, shortcuts=on).eval() for on in (False, True))
    assert count_parameters(plain) == count_parameters(residual)
    pictures = torch.randn(2, 3, 8, 8)
    nn.init.zeros_(plain[2][0][-1].weight)
    nn.init.zeros_(residual[2].branch[-1].weight)
    assert torch.equal(*plain(pictures)) and not torch.equal(*residual(pictures))


def test_the_tutorials_bottleneck_resnet_matches_a_sum_by_hand():
    def block(inputs, outputs):
        narrow = outputs // 4
        shortcut = (inputs + 2) * outputs if inputs != outputs else 0
        return (inputs + 2) * narrow + (9 * narrow + 2) * narrow + (narrow + 2) * outputs + shortcut

    blocks = sum(block(width // 2, width) + block(width, width) for width in (128, 256, 512))
    model = pooled_resnet()
    assert count_parameters(model) == 29 * 64 + 578 * 64 + blocks + 513 * 1024 + 1025 * 10
    assert model[:11](torch.zeros(2, 3, 32, 32)).shape == (2, 512, 4, 4)
