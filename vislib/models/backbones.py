"""Networks that others have trained on millions of photos, fetched by name through timm."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from vislib.errors import VislibError
from vislib.preprocessing import Preprocessing

# DINOv2 (Oquab and others, 2023): 88 MB, under the Apache 2.0 licence.
DEFAULT_BACKBONE = "vit_small_patch14_dinov2.lvd142m"


def timm_model(
    classes: int = 0, name: str = DEFAULT_BACKBONE, size: int = 224, pretrained: bool = False
) -> Any:
    """A timm network for pictures of `size`, with a new last layer, or none if `classes` is 0."""
    import timm  # slow to import

    if not timm.is_model(name):  # timm would also take an address, which a saved run must not give
        raise VislibError(f"timm has no model {name!r}. Try {DEFAULT_BACKBONE} or resnet50.a1_in1k")
    if (pretrained or "." in name) and not timm.list_pretrained(
        name if "." in name else f"{name}.*"
    ):
        raise VislibError(f"timm has no weights named {name!r}")
    shape = {"input_size": (3, size, size)}
    try:
        return timm.create_model(
            name, pretrained=pretrained, num_classes=classes, pretrained_cfg_overlay=shape
        )
    except Exception as error:  # the hub's client raises many kinds, with no common parent
        if not pretrained:
            raise
        raise VislibError(
            f"Could not download the weights of {name}: {' '.join(str(error).split())}\n"
            "Check the connection, or train with --scratch (backbone=None), which needs no network."
        ) from error


def preprocessing_for(network: Any, size: int = 224) -> Preprocessing:
    """Pretrained weights expect the crop, resizing and normalisation that their makers used."""
    settings = network.pretrained_cfg
    mean, std = tuple(settings["mean"]), tuple(settings["std"])
    return Preprocessing(size, mean, std, settings["crop_pct"], settings["interpolation"])


class FrozenBackbone(nn.Module):
    """A linear layer on the averaged feature maps from the middle and the end of a backbone.

    The last maps say what things are, and the middle ones still know their colour and texture.
    """

    def __init__(
        self,
        classes: int = 2,
        name: str = DEFAULT_BACKBONE,
        size: int = 224,
        pretrained: bool = False,
    ) -> None:
        super().__init__()
        self.name = name
        self.backbone = timm_model(0, name, size, pretrained).eval().requires_grad_(False)
        try:
            every_map = self._maps(torch.zeros(1, 3, size, size), stages=None)
        except (AttributeError, AssertionError, RuntimeError) as error:
            raise VislibError(f"{name} gives no feature maps at {size} pixels") from error
        self.stages = [(len(every_map) - 1) // 2, len(every_map) - 1]
        self.middle_channels, last_channels = (every_map[stage].shape[1] for stage in self.stages)
        channels = self.middle_channels + last_channels
        self.standardise = nn.BatchNorm2d(channels, affine=False)
        self.head = nn.Linear(channels, classes)

    def _maps(self, inputs: Tensor, stages: list[int] | None) -> list[Tensor]:
        return self.backbone.forward_intermediates(
            inputs, indices=stages, norm=True, intermediates_only=True
        )

    def feature_maps(self, inputs: Tensor) -> Tensor:
        middle, last = self._maps(inputs, self.stages)
        return torch.cat([functional.adaptive_avg_pool2d(middle, last.shape[-1]), last], dim=1)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.head(self.standardise(self.feature_maps(inputs)).mean(dim=(2, 3)))
