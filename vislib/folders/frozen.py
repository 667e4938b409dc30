"""Learn a folder from the features of a frozen backbone."""

from dataclasses import asdict, replace

import torch
from torch import Tensor

from vislib.devices import best_device
from vislib.folders.division import Division, deal_folds
from vislib.folders.head import choose_head
from vislib.folders.photos import Photos
from vislib.models.backbones import FrozenFeatures, preprocessing_for
from vislib.runs import Run
from vislib.steps import look

FEW_TO_CHOOSE_BY = 60  # validation photos; with fewer, the training photos take turns as well


class OnFrozenFeatures:
    """Keeps each photo as the backbone's features, and trains a linear layer on them."""

    def __init__(self, backbone: str, classes: int, precision: torch.dtype) -> None:
        self.model = FrozenFeatures(classes, backbone, pretrained=True)
        self.model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        # A crop could lose the subject, and the backbone is worse at things that are squashed.
        self.preprocessing = replace(preprocessing_for(self.model.backbone), crop=1, padded=True)
        self.precision = precision

    def encode(self, pixels: Tensor) -> Tensor:
        def features(model: FrozenFeatures, batch: Tensor) -> Tensor:
            return model.features(self.preprocessing(batch)).float().cpu()

        return look(self.model.to(best_device()), [pixels], features, precision=self.precision)[0]

    def train(self, photos: Photos, division: Division, seed: int, *_: object) -> Run:
        return self.train_head(photos, division, seed, refit=division.own_validation)

    def train_head(self, photos: Photos, division: Division, seed: int, refit: bool) -> Run:
        (train, validation, _), model = division.masks(), self.model.cpu().eval()
        variance, model.mean = torch.var_mean(photos.values[train], dim=0)
        model.spread = (variance + 1e-5).sqrt()
        learning, trials = train | validation if refit else train, [(train, validation)]
        if refit and validation.sum() < FEW_TO_CHOOSE_BY:
            trials = [(learning & ~fold, fold) for fold in deal_folds(photos, learning, 3, seed)]
        features = (photos.values - model.mean).div_(model.spread)
        head = choose_head(features, photos.labels, trials, learning, model.choices())
        model.head = head.layer
        chosen = {"decay": head.decay, "temperature": head.temperature, "features": head.features}
        return Run(
            model, photos.layout.classes, self.preprocessing,
            "frozen_features", {"name": model.name},
            metrics={"chosen": chosen, "history": [asdict(epoch) for epoch in head.history]},
        )  # fmt: skip

    def answer(self, run: Run, photos: Photos, which: Tensor) -> tuple[Tensor, Tensor]:
        rows = (photos.values[which] - self.model.mean).div_(self.model.spread)
        return self.model.head(rows).detach(), self.model.describe(rows)

    def features(self, run: Run, photos: Photos, which: Tensor) -> Tensor:
        return photos.values[which][:, self.model.choices()[run.metrics["chosen"]["features"]]]
