"""Learn a folder from the features of a frozen backbone."""

from dataclasses import asdict

import torch
from torch import Tensor

from vislib.devices import best_device
from vislib.evaluation import Evaluation, evaluate
from vislib.folders.division import Division
from vislib.folders.head import choose_head
from vislib.folders.photos import Photos
from vislib.models.backbones import FrozenBackbone, preprocessing_for
from vislib.runs import Run
from vislib.steps import look


class OnFrozenFeatures:
    """Keeps each photo as the backbone's features, and trains a linear layer on them."""

    def __init__(self, backbone: str, classes: int, precision: torch.dtype) -> None:
        self.model = FrozenBackbone(classes, backbone, pretrained=True)
        self.model.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.preprocessing, self.precision = preprocessing_for(self.model.backbone), precision

    def encode(self, pixels: Tensor) -> Tensor:
        def features(model: FrozenBackbone, batch: Tensor) -> Tensor:
            return model.feature_maps(self.preprocessing(batch)).float().mean(dim=(2, 3)).cpu()

        return look(self.model.to(best_device()), [pixels], features, precision=self.precision)[0]

    def standardised(self, features: Tensor) -> Tensor:
        return self.model.standardise(features[..., None, None]).flatten(1)

    def train(self, photos: Photos, division: Division, *_: object) -> Run:
        (train, validation, _test), model = division.masks(), self.model.cpu().eval()
        variance, mean = torch.var_mean(photos.values[train], dim=0)
        model.standardise.running_mean, model.standardise.running_var = mean, variance
        head = choose_head(
            self.standardised(photos.values), photos.labels, train, validation,
            optional_features=model.middle_channels, refit=division.own_validation,
        )  # fmt: skip
        model.head = head.layer
        chosen = {"decay": head.decay, "temperature": head.temperature}
        chosen["middle_features"] = head.first_feature == 0
        return Run(
            model, photos.layout.classes, self.preprocessing,
            "frozen_backbone", {"name": model.name},
            metrics={"chosen": chosen, "history": [asdict(epoch) for epoch in head.history]},
        )  # fmt: skip

    def evaluate(self, run: Run, features: Tensor, labels: Tensor) -> Evaluation:
        batches = [(self.standardised(features), labels)]
        return evaluate(self.model.head, batches, device="cpu", precision=torch.float32)
