"""Learn a folder from the features of a frozen backbone."""

from collections.abc import Callable
from dataclasses import asdict

import torch
from torch import Tensor

from vislib.devices import arrange_memory, best_device, computing_in
from vislib.folders.division import Division
from vislib.folders.head import choose_head
from vislib.folders.photos import Photos
from vislib.models.backbones import FrozenBackbone, preprocessing_for
from vislib.runs import Run


def feature_encoder(model: FrozenBackbone, precision: torch.dtype) -> Callable[[Tensor], Tensor]:
    """A function from uint8 pixels to the features that the model's linear layer reads."""
    device, normalise = best_device(), preprocessing_for(model.backbone)
    sample = torch.zeros(1, 3, normalise.size, normalise.size, device=device)
    memory_format = arrange_memory(model.to(device).eval(), sample)

    @torch.no_grad()
    def encode(pixels: Tensor) -> Tensor:
        inputs = normalise(pixels.to(device)).contiguous(memory_format=memory_format)
        with computing_in(precision, device):
            return model.feature_maps(inputs).float().mean(dim=(2, 3)).cpu()

    return encode


def train_on_features(model: FrozenBackbone, photos: Photos, division: Division, seed: int) -> Run:
    train, validation, _ = division.masks()
    variance, mean = torch.var_mean(photos.values[train], dim=0)
    model.cpu().eval()
    model.standardise.running_mean, model.standardise.running_var = mean, variance
    head = choose_head(
        standardised(model, photos.values), photos.labels, train, validation,
        optional_features=model.middle_channels, refit=division.own_validation, seed=seed,
    )  # fmt: skip
    model.head = head.layer
    metrics = {
        "backbone": model.name,
        "chosen": {
            "decay": head.decay,
            "middle_features": head.first_feature == 0,
            "temperature": head.temperature,
        },
        "history": [asdict(epoch) for epoch in head.history],
    }
    return Run(
        model, photos.layout.classes, preprocessing_for(model.backbone),
        "frozen_backbone", {"name": model.name}, metrics=metrics,
    )  # fmt: skip


def standardised(model: FrozenBackbone, features: Tensor) -> Tensor:
    return model.standardise(features[..., None, None]).flatten(1)
