"""`vislib train mnist-99.5` against the tutorials' CNN: python -m benchmarks.mnist_speed"""

import statistics
import time

import torch
from torch import nn
from torch.nn import functional
from torch.utils.data import DataLoader
from torchvision import transforms
from torchvision.datasets import MNIST

from benchmarks.common import record, train_with_command
from vislib.devices import best_device
from vislib.downloads import download_mnist
from vislib.evaluation import evaluate
from vislib.files import data_folder
from vislib.models import mnist_cnn


def train_tutorial() -> dict[str, float | None]:
    """Ten epochs of Adam in float32, on batches of 64 from a DataLoader."""
    download_mnist(data_folder())
    transform = transforms.Compose([transforms.ToTensor(), transforms.Normalize(0.1307, 0.3081)])
    train, test = (MNIST(data_folder(), train=part, transform=transform) for part in (True, False))
    torch.manual_seed(1)
    device, start = best_device(), time.perf_counter()
    model: nn.Module = mnist_cnn().to(device)
    optimizer = torch.optim.Adam(model.parameters(), lr=0.001)
    for _ in range(10):
        for inputs, labels in DataLoader(train, batch_size=64, shuffle=True):
            optimizer.zero_grad()
            loss = functional.cross_entropy(model(inputs.to(device)), labels.to(device))
            loss.backward()
            optimizer.step()
    loss.item()  # waits for a GPU to finish
    seconds = time.perf_counter() - start
    return {
        "test_accuracy": evaluate(model, DataLoader(test, 250)).accuracy,
        "train_seconds": seconds,
    }


def main() -> None:
    tutorial = train_tutorial()
    runs = [train_with_command("mnist-99.5", "--seed", str(seed)) for seed in (1, 2, 3)]
    ratio = tutorial["train_seconds"] / statistics.mean(run["train_seconds"] for run in runs)
    record("mnist_speed", {"tutorial": tutorial, "mnist-99.5": runs, "times_sooner": ratio})


if __name__ == "__main__":
    main()
