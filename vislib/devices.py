"""Choose where to compute and in which number format, and seed the generators there."""

import os
import random
import re
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import torch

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
    # With the cache, a step that updates some weights would go on seeing their old values.
    return torch.autocast(device.type, precision if mixed else None, mixed, cache_enabled=False)


def choose_hardware(device: Any = None, precision: Any = None) -> tuple[torch.device, torch.dtype]:
    device = torch.device(device or best_device())
    return device, precision or fast_precision(device)


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed Python, NumPy and PyTorch for a while. Then they carry on from where they were."""
    gpus, states = [device] * (device.type != "cpu"), (random.getstate(), np.random.get_state())
    with torch.random.fork_rng(gpus, device_type=device.type):
        random.seed(seed)
        np.random.seed(seed % 2**32)
        (torch if gpus else torch.default_generator).manual_seed(seed)
        try:
            yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])
