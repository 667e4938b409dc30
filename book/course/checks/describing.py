"""Write out an input. A small one can be pasted into a cell, to try the answer on it."""

import inspect
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.utils.data import DataLoader, TensorDataset

MOST_NUMBERS = 60
MOST_LINES = 10


def write_numbers(value: Any, point: str = "") -> str:
    """Nested lists, to six digits. `point` follows a float that has no fraction."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list):
        return f"[{', '.join(write_numbers(item, point) for item in value)}]"
    if not isinstance(value, float):
        return str(value)
    return f"{value:.0f}{point}" if value.is_integer() and abs(value) < 1e15 else f"{value:.6g}"


def describe(value: Any) -> str:
    if isinstance(value, np.ndarray):
        if value.size > MOST_NUMBERS:
            return f"an array of {value.dtype}, with shape {value.shape}"
        dtype = ", dtype=np.uint8" if value.dtype == np.uint8 else ""
        return f"np.array({write_numbers(value, '.0')}{dtype})"
    if isinstance(value, torch.Tensor):
        if value.numel() > MOST_NUMBERS:
            return f"a tensor with shape {tuple(value.shape)}"
        dtype = ", dtype=torch.float64" if value.dtype == torch.float64 else ""
        return f"torch.tensor({write_numbers(value, '.0')}{dtype})"
    if isinstance(value, list):
        return f"[{', '.join(map(describe, value))}]"
    if isinstance(value, DataLoader):
        examples = value.dataset
        if isinstance(examples, TensorDataset) and examples.tensors[0].numel() <= MOST_NUMBERS:
            tensors = ", ".join(map(describe, examples.tensors))
            return f"DataLoader(TensorDataset({tensors}), batch_size={value.batch_size})"
        shapes = [tuple(pictures.shape) for pictures, _ in value]
        if len(shapes) > MOST_LINES:
            return (
                f"a loader with {len(shapes)} batches of pictures, the first of shape {shapes[0]}"
            )
        return f"a loader whose batches of pictures have the shapes {shapes}"
    if isinstance(value, nn.Module):
        lines = repr(value).splitlines()
        return "\n    ".join(lines) if len(lines) <= MOST_LINES else f"a {type(value).__name__}"
    if inspect.isfunction(value):
        return inspect.getdoc(value) or value.__name__
    return repr(value)
