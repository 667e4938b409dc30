"""Networks. Each is a plain `nn.Module` that maps a batch of pictures to logits."""

from collections.abc import Callable

from torch import nn

from vislib.models.backbones import FrozenBackbone, FrozenFeatures, timm_model
from vislib.models.classic import mlp, mnist_cnn, mnist_linear, seven_conv, three_conv
from vislib.models.fast import FastNet
from vislib.models.inception import inception
from vislib.models.resnet import pooled_resnet, resnet
from vislib.models.weather import small_cnn, weight_norm_cnn

# A saved run names its architecture by one of these keys, so they must never change meaning.
ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {
    "mlp": mlp,
    "mnist_linear": mnist_linear,
    "mnist_cnn": mnist_cnn,
    "three_conv": three_conv,
    "seven_conv": seven_conv,
    "resnet": resnet,
    "pooled_resnet": pooled_resnet,
    "inception": inception,
    "fast_net": FastNet,
    "weight_norm_cnn": weight_norm_cnn,
    "small_cnn": small_cnn,
    "timm": timm_model,
    "frozen_backbone": FrozenBackbone,
    "frozen_features": FrozenFeatures,
}
