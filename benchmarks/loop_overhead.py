"""`fit` against a bare PyTorch loop on the same model: python -m benchmarks.loop_overhead"""

import statistics
import time
from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim import Optimizer

from benchmarks.common import record
from vislib.devices import best_device, computing_in, fast_precision
from vislib.models import mlp, resnet, three_conv
from vislib.training import fit

Data = list[tuple[Tensor, Tensor]]
BATCH_SIZE, ROUNDS = 64, 5
CASES: dict[str, tuple[Callable[[], nn.Module], int]] = {  # a model, and how many steps to time
    "linear": (lambda: nn.Sequential(nn.Flatten(), nn.Linear(3072, 10)), 2000),
    "mlp": (partial(mlp, 10), 500),
    "three-conv": (three_conv, 100),
    "resnet-18": (resnet, 5),
}


def bare(model: nn.Module, data: Data, optimizer: Optimizer, tuned: bool) -> None:
    """The loop of chapter 7. If `tuned`, it gets `fit`'s precision and memory layout too."""
    precision = fast_precision(best_device()) if tuned else torch.float32
    layout = torch.contiguous_format
    if tuned and any(isinstance(layer, nn.Conv2d) for layer in model.modules()):
        layout = torch.channels_last
    model.to(memory_format=layout)  # type: ignore[call-overload]
    total_loss, correct = torch.zeros(2, device=best_device()).unbind()
    for inputs, labels in data:
        optimizer.zero_grad()
        with computing_in(precision, inputs.device):
            logits = model(inputs.contiguous(memory_format=layout))
        loss = functional.cross_entropy(logits.float(), labels)
        loss.backward()
        optimizer.step()
        total_loss += loss.detach() * len(labels)
        correct += (logits.argmax(dim=1) == labels).sum()
    total_loss.item()  # waits for a GPU to finish


def main() -> None:
    torch.manual_seed(0)
    device = best_device()
    batch = torch.randn(BATCH_SIZE, 3, 32, 32).to(device), torch.arange(BATCH_SIZE).to(device) % 10
    loops: dict[str, Callable[[nn.Module, Data, Optimizer], object]] = {
        "fit": lambda model, data, optimizer: next(fit(model, data, optimizer, 1, progress=False)),
        "bare": partial(bare, tuned=False),
        "bare_tuned": partial(bare, tuned=True),
    }
    results = {}
    for name, (build, steps) in CASES.items():
        times: dict[str, list[float]] = {kind: [] for kind in loops}
        for _ in range(ROUNDS):  # taking turns, so that a slow moment favours neither
            for kind, loop in loops.items():
                model = build().to(device)
                optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4, fused=True)
                start = time.perf_counter()
                loop(model, [batch] * steps, optimizer)
                times[kind].append(1000 * (time.perf_counter() - start) / steps)
        results[name] = {kind: statistics.median(times[kind]) for kind in loops}
    record("loop_overhead", {"seed": 0, "milliseconds_a_step": results})


if __name__ == "__main__":
    main()
