"""The stand-in for CIFAR-10. It has a file to itself because torchvision is slow to import."""

import sys
from collections.abc import Callable

import numpy as np
from torchvision.datasets import CIFAR10, VisionDataset

from vislib.practice import CIFAR10_CLASSES


def draw_stripes(labels: np.ndarray, seed: int) -> np.ndarray:
    """Noisy 32 x 32 stripes whose spacing, direction and tint depend on the label."""
    random = np.random.default_rng(seed)
    label = labels.reshape(-1, 1, 1, 1)
    rows, columns = np.mgrid[:32, :32][..., np.newaxis]
    across = np.where(label % 2 == 0, rows, columns)  # both directions survive a mirror flip
    phase = random.uniform(0, 2 * np.pi, label.shape)
    stripes = np.sin(across * 0.35 * (1 + label // 2) + phase)
    tint = np.cos(2 * np.pi * (label / 10 + np.arange(3) / 3))
    noise = random.normal(size=(len(labels), 32, 32, 3))
    return (128 + 45 * stripes + 25 * tint + 25 * noise).clip(0, 255).astype(np.uint8)


class PracticeCIFAR10(CIFAR10):
    """Stripes with CIFAR-10's shapes and class names: 2,000 to train on and 500 to test."""

    def __init__(self, train: bool = True, transform: Callable | None = None) -> None:
        VisionDataset.__init__(self, transform=transform)  # CIFAR10's own would read files
        print("PRACTICE DATA: generated stripes, not CIFAR-10.", file=sys.stderr)
        labels = np.arange(2000 if train else 500) % 10
        self.train = train
        self.data = draw_stripes(labels, seed=int(train))
        self.targets = labels.tolist()
        self.classes = list(CIFAR10_CLASSES)
        self.class_to_idx = {name: index for index, name in enumerate(self.classes)}
