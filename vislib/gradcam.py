"""Grad-CAM (Selvaraju and others, 2017): which parts of a picture spoke for a class."""

import matplotlib
import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn
from torch.nn import functional

from vislib.errors import VislibError
from vislib.running import running


@torch.enable_grad()
def grad_cam(
    model: nn.Module, inputs: Tensor, classes: Tensor | None = None, layer: nn.Module | None = None
) -> Tensor:
    """A heat map from 0 to 1 for each input, of shape (pictures, height, width).

    It explains the predicted class unless `classes` gives one for each picture. It looks at the
    last feature maps that the model computes unless `layer` names another module.
    """
    found: list[Tensor] = []

    def keep(_: nn.Module, __: object, output: object) -> Tensor | None:
        if not (isinstance(output, Tensor) and output.ndim == 4 and min(output.shape[2:]) > 1):
            return None
        # Starting the graph here spares the layers before, and works when they are frozen.
        found[:] = [output.detach().requires_grad_()]
        return found[0].clone()  # the next layer may overwrite its input

    watched = model.modules() if layer is None else [layer]
    hooks = [module.register_forward_hook(keep) for module in watched]
    try:
        with running(model, next(model.parameters()).device, torch.float32) as run:
            logits = run(lambda model, inputs: model.eval()(inputs), inputs)
    finally:
        for hook in hooks:
            hook.remove()
    if not found:
        raise VislibError("Grad-CAM needs a layer that puts out feature maps, and found none")

    [maps] = found
    classes = logits.argmax(dim=1) if classes is None else classes
    [gradients] = torch.autograd.grad(logits[torch.arange(len(logits)), classes].sum(), maps)
    importance = gradients.mean(dim=(2, 3), keepdim=True)
    heat = (importance * maps.detach()).sum(dim=1, keepdim=True).relu()
    heat = functional.interpolate(heat, inputs.shape[2:], mode="bilinear")[:, 0]
    return (heat / heat.amax(dim=(1, 2), keepdim=True).clamp(min=1e-12)).cpu()


def overlay(pixels: Tensor, heat: Tensor) -> Image.Image:
    """A uint8 (channels, height, width) picture in grey, glowing where the heat is."""
    grey = pixels.float().mean(dim=0).cpu().numpy()[..., None]
    glow = 255 * matplotlib.colormaps["inferno"](heat.numpy())[..., :3]
    return Image.fromarray((0.45 * grey + 0.55 * glow).astype(np.uint8))
