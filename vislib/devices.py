"""Choose where to compute, and the number format and memory layout that are quick there."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn


def best_device() -> torch.device:
    if torch.cuda.is_available():
        return torch.device("cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def fast_precision(device: torch.device) -> torch.dtype:
    """A 16-bit format if the hardware computes in it; where it is emulated, it is slower."""
    if device.type == "cuda":
        generation, _ = torch.cuda.get_device_capability(device)
        if generation >= 7:
            return torch.bfloat16 if generation >= 8 else torch.float16  # a T4 is generation 7
    if device.type == "cpu" and torch.cpu._is_avx512_bf16_supported():
        return torch.bfloat16
    return torch.float32


def computing_in(precision: torch.dtype, device: torch.device) -> torch.autocast:
    """A context in which convolutions and matrix products use `precision`."""
    mixed = precision != torch.float32
    return torch.autocast(device.type, dtype=precision if mixed else None, enabled=mixed)


def keep_freed_memory() -> None:
    """Have this process reuse its large blocks of memory.

    Linux's C library hands them back to the system, which must then clear every page again at the
    next step. PyTorch's GPU memory has a cache of this kind already.
    """
    if platform.libc_ver()[0] == "glibc":
        set_option, trim_threshold, most_mappings = ctypes.CDLL(None).mallopt, -1, -4
        set_option(most_mappings, 0)
        set_option(trim_threshold, 2**31 - 1)


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    """Evaluation mode for a while, after which each layer gets its own mode back."""
    modes = {layer: layer.training for layer in model.modules()}
    model.eval()
    try:
        yield
    finally:
        for layer, training in modes.items():
            layer.training = training


@torch.no_grad()
def arrange_memory(model: nn.Module, inputs: Tensor) -> torch.memory_format:
    """Put the model in channels-last order if it suits it, and return the order for its inputs.

    Convolutions are quickest when a pixel's channels lie side by side in memory. Many models
    flatten with `.view`, which fails in that order, and the only way to tell is to try.
    """
    convolutional = any(isinstance(layer, nn.Conv2d) for layer in model.modules())
    if not convolutional or inputs.ndim != 4 or inputs.device.type == "mps":
        return torch.contiguous_format
    layout = torch.channels_last
    try:
        with evaluating(model.to(memory_format=layout)):
            model(inputs[:2].contiguous(memory_format=layout))
    except RuntimeError:
        layout = torch.contiguous_format
        model.to(memory_format=layout)
    return layout
