"""How large a model is, and what each of its layers does to a picture's shape."""

import copy

import torch
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode


def count_parameters(model: nn.Module) -> int:
    """How many weights and biases the model has, frozen ones included."""
    return sum(parameter.numel() for parameter in model.parameters())


@torch.no_grad()
def count_flops(model: nn.Module, shape: tuple[int, ...] = (3, 32, 32)) -> int:
    """Multiplications plus additions in the convolutions and linear layers, for one picture."""
    with FlopCounterMode(display=False) as counter:
        copy.deepcopy(model).cpu().eval()(torch.zeros(1, *shape))
    return counter.get_total_flops()


@torch.no_grad()
def layer_table(model: nn.Module, shape: tuple[int, ...] = (3, 32, 32)) -> str:
    """One line for each of the model's direct children, in the order in which they run."""
    model = copy.deepcopy(model).cpu().eval()
    rows = [("layer", "output", "parameters"), ("input", " x ".join(map(str, shape)), "")]

    def record(layer: nn.Module, _: object, output: Tensor) -> None:
        name = type(layer).__name__
        if isinstance(layer, nn.Sequential):
            name = "+".join(type(part).__name__ for part in layer)
        rows.append((name, " x ".join(map(str, output.shape[1:])), f"{count_parameters(layer):,}"))

    for layer in model.children():
        layer.register_forward_hook(record)
    model(torch.zeros(1, *shape))
    rows.append(("total", "", f"{count_parameters(model):,}"))
    width = max(len(name) for name, _, _ in rows)
    return "\n".join(
        f"{name:{width}}  {size:>14}  {count:>10}".rstrip() for name, size, count in rows
    )
