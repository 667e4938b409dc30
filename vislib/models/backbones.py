"""Networks that others have trained on millions of photos, fetched by name through timm."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from vislib.errors import VislibError
from vislib.models.pooling import compare_halves, compare_sides, standing_out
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
    whole = settings.get("crop_mode") == "squash"
    return Preprocessing(size, mean, std, settings["crop_pct"], settings["interpolation"], whole)


class FrozenFeatures(nn.Module):
    """A linear layer on what a backbone makes of a picture.

    The end of the backbone says what things are, and its middle still knows their colour and
    texture. Comparing the halves of the picture says where they are, and comparing the sides of
    whatever stands out says which way it faces.
    """

    def __init__(
        self,
        classes: int = 2,
        name: str = DEFAULT_BACKBONE,
        size: int = 224,
        pretrained: bool = False,
    ) -> None:
        super().__init__()
        self.name, self.backbone = name, timm_model(0, name, size, pretrained)
        count = len(_every_map(self.backbone.eval().requires_grad_(False), name, size))
        self.stages = [max(0, quarter * count // 4 - 1) for quarter in (1, 2, 3, 4)]
        self.last_maps = nn.Identity()  # a place for Grad-CAM's hook
        self.sizes: list[int] = []
        self.sizes += [part.shape[1] for part in self._parts(torch.zeros(1, 3, size, size))]
        self.mean: Tensor = nn.Buffer(torch.zeros(sum(self.sizes)))
        self.spread: Tensor = nn.Buffer(torch.ones(sum(self.sizes)))
        self.head = nn.Linear(sum(self.sizes), classes)

    def _parts(self, inputs: Tensor) -> list[Tensor]:
        stages = sorted({*self.stages})
        final, found = self.backbone.forward_intermediates(inputs, indices=stages, norm=True)
        early, middle, late, last = (found[stages.index(stage)].float() for stage in self.stages)
        has_token = final.ndim == 3 and getattr(self.backbone, "num_prefix_tokens", 0)
        summary = final[:, 0].float() if has_token else last.mean(dim=(2, 3))
        grids = [
            functional.adaptive_avg_pool2d(one, last.shape[2:]) for one in (early, middle, late)
        ]
        weights = standing_out(grids)
        sides = [compare_sides(grid, weights) for grid in grids[1:]]
        places = torch.cat([compare_halves(early), compare_halves(late), *sides], dim=1)
        # Grad-CAM looks at the last maps, and should see how they differ from the usual ones.
        usual = self.mean[summary.shape[1] :][: last.shape[1], None, None] if self.sizes else 0
        last = self.last_maps(last - usual) + usual
        subject = (last * weights).sum(dim=(2, 3))
        return [summary, last.mean(dim=(2, 3)), middle.mean(dim=(2, 3)), places, subject]

    def choices(self) -> dict[str, Tensor]:
        """Sets of features, as masks, each of which suits a kind of task."""
        part = torch.arange(5).repeat_interleave(torch.tensor(self.sizes))
        return {
            "objects": part < 2,
            "small objects": (part == 0) | (part == 4),
            "textures": part < 3,
            "places": part == 3,
            "all": part < 4,
        }

    def describe(self, standardised: Tensor) -> Tensor:
        """What a photo looks like, given the head's input: three parts that count equally."""
        parts = (standardised * self.spread + self.mean).split(self.sizes, dim=1)
        return torch.cat([functional.normalize(part) for part in parts[:3]], dim=1)

    def features(self, inputs: Tensor) -> Tensor:
        return torch.cat(self._parts(inputs), dim=1)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.head((self.features(inputs) - self.mean) / self.spread)


def _every_map(backbone: Any, name: str, size: int) -> list[Tensor]:
    try:
        inputs = torch.zeros(1, 3, size, size)
        return backbone.forward_intermediates(inputs, norm=True, intermediates_only=True)
    except (AttributeError, AssertionError, RuntimeError) as error:
        raise VislibError(f"{name} gives no feature maps at {size} pixels") from error


class FrozenBackbone(nn.Module):
    """The model in runs of format 1: a linear layer on averaged maps, from the middle and end."""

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
        every_map = _every_map(self.backbone, name, size)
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
