"""Choose where to compute, and the number format and memory layout that are quick there."""

import ctypes
import os
import platform
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache

import torch
from torch import Tensor, nn

from vislib.errors import VislibError


def best_device() -> torch.device:
    """`VISLIB_DEVICE` if it is set, or else a GPU if there is one that PyTorch can use."""
    usable: dict[str, Callable[[], bool]] = {
        "cuda": _cuda_is_usable,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    chosen = os.environ.get("VISLIB_DEVICE", "").strip().lower()
    if chosen and chosen not in usable:
        raise VislibError(f"VISLIB_DEVICE must be cpu, cuda or mps, not {chosen!r}")
    if chosen and not usable[chosen]():
        raise VislibError(f"VISLIB_DEVICE is {chosen}, but PyTorch finds none that it can use")
    return torch.device(chosen or next(name for name in usable if usable[name]()))


@cache  # so that the line is printed once
def _cuda_is_usable() -> bool:
    """PyTorch calls a GPU available even when it holds no code that runs on it."""
    if not torch.cuda.is_available():
        return False
    with warnings.catch_warnings(action="ignore"):  # it would take a dozen lines to say this
        major, minor = torch.cuda.get_device_capability()
    builds = re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    # "sm" code runs on later GPUs of its own generation, and "compute" code on every later GPU.
    fits = [
        (int(first), int(second)) <= (major, minor) and (kind == "compute" or int(first) == major)
        for kind, first, second in builds
    ]
    if fits and not any(fits):  # AMD's builds have other names, and are not judged
        print(f"This PyTorch was not built for your GPU (capability {major}.{minor}), so the CPU "
              "will be used. See pytorch.org for a build that is.", file=sys.stderr)  # fmt: skip
        return False
    return True


def fast_precision(device: torch.device) -> torch.dtype:
    """A 16-bit format if the hardware computes in it; where it is emulated, it is slower."""
    if device.type == "cuda":
        generation, _ = torch.cuda.get_device_capability(device)
        if generation >= 7:
            return torch.bfloat16 if generation >= 8 else torch.float16  # a T4 is generation 7
    if device.type == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX512":
        return torch.bfloat16 if torch.cpu.get_capabilities()["avx512_bf16"] else torch.float32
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
