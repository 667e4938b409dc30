"""`vislib train FOLDER` beside the recipe of PyTorch's transfer-learning tutorial, on weather."""

import copy
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean
from typing import Any

import torch
from torch.nn import functional
from torch.utils.data import DataLoader, Subset
from torchvision import transforms
from torchvision.datasets import ImageFolder

from benchmarks.common import record
from vislib.devices import best_device
from vislib.folders.weather import weather_folder
from vislib.models.backbones import timm_model
from vislib.splitting import accuracy_interval

SEEDS = (1, 2)


def tutorial(folder: Path, splits: dict[str, str], seed: int) -> dict[str, float]:
    """Fine-tune torchvision's ResNet-18 weights for 25 epochs, and keep the best on validation."""
    start, device = time.perf_counter(), best_device()
    torch.manual_seed(seed)
    finish = [
        transforms.ToTensor(),
        transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]),
    ]
    varied = [transforms.RandomResizedCrop(224), transforms.RandomHorizontalFlip()]
    plain = [transforms.Resize(256), transforms.CenterCrop(224)]

    def loader(split: str, steps: list[Any]) -> DataLoader:
        photos = ImageFolder(folder, transforms.Compose(steps + finish))
        names = [Path(path).relative_to(folder).as_posix() for path, _ in photos.samples]
        chosen = [index for index, name in enumerate(names) if splits[name] == split]
        return DataLoader(Subset(photos, chosen), batch_size=4, shuffle=True, num_workers=4)

    @torch.no_grad()
    def score(split: str) -> float:
        model.eval()
        marks = [model(x.to(device)).argmax(dim=1).cpu() == y for x, y in loader(split, plain)]
        return torch.cat(marks).float().mean().item()

    model = timm_model(4, "resnet18.tv_in1k", pretrained=True).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001, momentum=0.9)
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, step_size=7, gamma=0.1)
    batches, best, best_weights = loader("train", varied), -1.0, {}
    for epoch in range(25):
        model.train()
        for inputs, labels in batches:
            optimizer.zero_grad()
            functional.cross_entropy(model(inputs.to(device)), labels.to(device)).backward()
            optimizer.step()
        schedule.step()
        if (accuracy := score("validation")) > best:
            best, best_weights = accuracy, copy.deepcopy(model.state_dict())
        print(f"tutorial, epoch {epoch + 1}: {accuracy:.1%}", file=sys.stderr)
    model.load_state_dict(best_weights)
    return {"test_accuracy": score("test"), "seconds": time.perf_counter() - start}


def main() -> None:
    folder = weather_folder()
    timm_model(pretrained=True)  # neither side is timed on its download
    timm_model(name="resnet18.tv_in1k", pretrained=True)
    runs: dict[str, list[dict[str, float]]] = {"vislib": [], "tutorial": []}
    tested = set()
    for seed in SEEDS:
        with tempfile.TemporaryDirectory() as out:
            start = time.perf_counter()
            command = [sys.executable, "-m", "vislib", "train", str(folder), "--out", out]
            subprocess.run([*command, "--seed", str(seed)], check=True, stdout=sys.stderr)
            seconds = time.perf_counter() - start
            accuracy = json.loads(Path(out, "metrics.json").read_text())["test_accuracy"]
            photos = json.loads(Path(out, "photos.json").read_text())
        runs["vislib"].append({"test_accuracy": accuracy, "seconds": seconds})
        runs["tutorial"].append(
            tutorial(folder, {one["path"]: one["split"] for one in photos}, seed)
        )
        tested |= {one["group"] for one in photos if one["split"] == "test"}
        print(runs, file=sys.stderr)

    results: dict[str, Any] = {"seeds": SEEDS, "different_test_photos": len(tested)}
    for name, some in runs.items():
        means = {key: mean(run[key] for run in some) for key in some[0]}
        interval = accuracy_interval(means["test_accuracy"], len(tested))
        results[name] = means | {"interval": interval, "runs": some}
    results["times_sooner"] = results["tutorial"]["seconds"] / results["vislib"]["seconds"]
    record("folder_speed", results)


if __name__ == "__main__":
    main()
