"""Run a model in the quickest way that the hardware has, and hand it back as it was."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.parameter import is_lazy

from vislib.devices import computing_in


def to_device(batch: Any, device: torch.device, lay_out: bool = False) -> Any:
    """Move every tensor, however deep in lists, tuples and dictionaries it lies."""
    if isinstance(batch, Mapping):
        return {name: to_device(part, device, lay_out) for name, part in batch.items()}
    if isinstance(batch, list | tuple):  # a named tuple is built by its `_make`
        return getattr(batch, "_make", type(batch))(to_device(x, device, lay_out) for x in batch)
    if lay_out and isinstance(batch, Tensor) and batch.ndim == 4:
        return batch.to(device, memory_format=torch.channels_last)
    return batch.to(device) if isinstance(batch, Tensor) else batch


@contextmanager
def running(
    model: nn.Module, device: torch.device, precision: torch.dtype, optimizer: Any = None
) -> Iterator[Callable]:
    """Gives `run(step, batch)`. Afterwards, the model's device, modes and layout are restored."""
    home = next(model.parameters(), torch.empty(0)).device
    modes = {layer: layer.training for layer in model.modules()}
    weights = [*model.to(device).parameters()]
    if optimizer:  # another optimiser's weights must stay laid out as its state is
        weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    filters = {one: one.data for one in weights if not is_lazy(one) and one.ndim == 4}
    buffers = {values: values.clone() for values in model.buffers() if not is_lazy(values)}
    # Filters that are computed, as by weight norm, lose their layout, so pictures must carry it.
    lay_out = device.type != "mps" and any(hasattr(layer, "parametrizations") for layer in modes)

    def arrange(layout: torch.memory_format | None) -> None:
        for weight, own in filters.items():
            weight.data = weight.data.to(memory_format=layout) if layout else own.copy_(weight.data)
            # A fused optimiser silently goes wrong unless its state is laid out as the weight is.
            state = [weight.grad, *optimizer.state.get(weight, {}).values()] if optimizer else []
            for values in state:
                if isinstance(values, Tensor) and values.shape == own.shape:
                    values.data = torch.empty_like(weight, dtype=values.dtype).copy_(values)

    def restore_buffers() -> None:
        for values, before in buffers.items():
            values.data.copy_(before)

    def run(step: Callable, batch: Any, again: bool = False) -> Any:
        nonlocal lay_out
        try:
            with computing_in(precision, device):
                return step(model, to_device(batch, device, lay_out := lay_out and not again))
        except RuntimeError as error:  # a model that flattens with `.view` fails on its first batch
            if again or "view size is not compatible" not in str(error):
                raise
        arrange(torch.contiguous_format)
        restore_buffers()  # so that batch norm counts that batch once
        return run(step, batch, again=True)

    try:
        # Convolutions are quickest when a pixel's channels lie side by side in memory.
        arrange(None if device.type == "mps" else torch.channels_last)
        yield run
    finally:
        arrange(None)
        if not optimizer:
            restore_buffers()
        model.to(home)
        for layer, training in modes.items():
            layer.training = training
