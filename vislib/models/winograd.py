"""The same 3 x 3 convolution with fewer multiplications (Lavin and Gray, 2015, after Winograd).

Convolving is multiplying polynomials. Evaluate both at six points, multiply the values, and work
back: four outputs then take 6 multiplications, not 12. In two dimensions, 36 replace 144. Getting
to the points and back has a price, so this pays only for small maps with many channels.
"""

import math
from functools import cache

import torch
from torch import Tensor, nn

POINTS = (0, 5 / 8, -5 / 8, 3 / 2, -3 / 2)  # these lose little to rounding; the sixth is infinity


def evaluation_matrix(terms: int, points: int) -> Tensor:
    """Turns a polynomial's coefficients into its values at the points."""
    powers = torch.vander(torch.tensor(POINTS[: points - 1]).double(), terms, increasing=True)
    return torch.cat([powers, torch.eye(terms)[-1:]])


@cache
def transforms(side: int) -> tuple[Tensor, Tensor, Tensor]:
    """Matrices that take a flattened map and kernel to the points, and their product back."""
    tiles = math.ceil(side / 4)
    tile = math.ceil(side / tiles)
    points = tile + 2
    windows = torch.eye(tiles * tile + 2).double()[1 : side + 1].unfold(1, points, tile)
    places = torch.eye(tiles * tile).double()[:side].view(side, tiles, tile)
    # These work along one axis, and have the shape (pixels, tiles, points).
    forth = windows @ evaluation_matrix(points, points).inverse()
    back = places @ evaluation_matrix(tile, points).T
    forth, back = (torch.einsum("ysa,xtb->abstyx", one, one) for one in (forth, back))
    kernel = evaluation_matrix(3, points)
    return forth.reshape(-1, side**2), kernel.kron(kernel), back.reshape(-1, side**2).T


def winograd(features: Tensor, weight: Tensor) -> Tensor:
    """`conv2d(features, weight, padding=1)` for square maps, as four matrix products."""
    count, channels, side, _ = features.shape
    forth, to_points, back = (matrix.to(weight) for matrix in transforms(side))
    pixels = features.permute(2, 3, 0, 1)
    if pixels.requires_grad:  # the layer before is slow unless its gradient is channels-last
        pixels.register_hook(lambda grad: grad.movedim(2, 0).contiguous().movedim(0, 2))
    maps = (forth @ pixels.reshape(side**2, -1)).view(len(to_points), -1, channels)
    kernels = (to_points @ weight.permute(2, 3, 1, 0).reshape(9, -1)).view(len(maps), channels, -1)
    outputs = (back @ (maps @ kernels).view(len(forth), -1)).view(side, side, count, -1)
    return outputs.permute(2, 3, 0, 1).contiguous(memory_format=torch.channels_last)


class QuickConvolution(nn.Conv2d):
    """A padded 3 x 3 convolution that trains by Winograd's method where that is quicker."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, 3, padding=1, bias=False)

    def forward(self, features: Tensor) -> Tensor:
        channels, height, width = features.shape[-3:]
        pays = self.training and channels >= 128 and height == width <= 8
        # GPU libraries choose their own method, and in float32 a CPU gains nothing.
        if pays and features.is_cpu and features.dtype == torch.bfloat16:
            return winograd(features, self.weight.bfloat16())
        return super().forward(features)
