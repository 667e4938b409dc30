"""Describe the parts of a training run, so that another process can tell if they are the same."""

import re
import zlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from functools import partial
from numbers import Number
from pathlib import Path
from types import FunctionType
from typing import Any

import torch
from torch import Tensor, nn
from torch.optim.lr_scheduler import LRScheduler

from vislib.batches import Batches
from vislib.devices import best_device, seeded

# What training itself changes in an optimiser or a schedule.
PROGRESS = {
    "params", "optimizer", "last_epoch", "best", "num_bad_epochs", "cooldown_counter", "T_cur",
    "T_i", "_last_lr", "_step_count",
}  # fmt: skip


def fingerprint(batches: Any) -> int:
    """A checksum of the data. Any source but `Batches` is read through once for it, seeded."""
    if hasattr(batches, "set_epoch"):
        batches.set_epoch(0)
    generator = getattr(batches, "generator", None) or torch.Generator()  # a loader's own
    state, parts = generator.get_state(), [batches] if isinstance(batches, Batches) else batches
    generator.manual_seed(0)
    with seeded(0, best_device()):
        text = "".join(map(describe, parts))
    generator.set_state(state)
    return zlib.crc32(text.encode())


def describe(value: Any, learning: frozenset[Tensor] = frozenset(), depth: int = 12) -> str:
    """Text that is the same if, as far as we can see, the value is. `learning` may differ."""
    if depth == 0 or isinstance(value, Path):  # it holds itself, or says only where the data lay
        return ""
    if isinstance(value, nn.Parameter):  # roughly, as another processor may have computed it
        return "learning" if value in learning else f"{value.detach().abs().sum():.3g}"
    if isinstance(value, Tensor):
        content = value.detach().cpu().clone(memory_format=torch.contiguous_format).view(-1)
        return f"{value.shape}{zlib.crc32(content.view(torch.uint8).numpy().data)}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(describe(part, learning, depth - 1) for part in value)}]"
    if isinstance(value, Mapping):
        parts: Any = [(key, part) for key, part in value.items() if key not in PROGRESS]
    elif isinstance(value, partial):
        parts = [value.func, value.args, value.keywords]
    elif isinstance(value, FunctionType) and not value.__module__.startswith("torch."):
        code, used = value.__code__, [cell.cell_contents for cell in value.__closure__ or ()]
        kinds = Number | Tensor | Mapping  # a list is more often a log than a setting
        used = [one for one in (*code.co_consts, *used) if callable(one) or isinstance(one, kinds)]
        parts = [code.co_code, code.co_names, value.__defaults__, *used]
    elif is_dataclass(value):
        parts = [getattr(value, field.name) for field in fields(value) if field.name != "device"]
    elif isinstance(value, nn.Module):  # its layers' settings and modes, and a loss's weights
        notes = [note for layer in value.modules() for note in vars(layer).values()]
        numbers = [note for note in notes if isinstance(note, Number)]
        parts = [repr(value), numbers, [*value.parameters()] or [*value.buffers()]]
    elif isinstance(value, LRScheduler):
        parts = [type(value), vars(value)]
    else:
        return re.sub(r" at 0x.*", "", repr(value))
    return describe(parts, learning, depth)
