"""The same 3 x 3 convolution with fewer multiplications (Lavin and Gray, 2015, after Winograd).

Convolving is multiplying polynomials. Evaluate both at six points, multiply the values, and work
back: four outputs then take 6 multiplications, not 12. In two dimensions, 36 replace 144. Larger
tiles save more, 100 for 576, but need the digits of float32. Getting to the points and back has a
price, so this pays only with many channels.
"""

import math
from functools import cache

import torch
from torch import Tensor, nn

# These lose little to rounding. The last point of any tile is infinity.
POINTS = (0, 5 / 8, -5 / 8, 3 / 2, -3 / 2, 1, -1, 2 / 7, -7 / 2)


def evaluation_matrix(terms: int, points: int) -> Tensor:
    """Turns a polynomial's coefficients into its values at the points."""
    powers = torch.vander(torch.tensor(POINTS[: points - 1]).double(), terms, increasing=True)
    return torch.cat([powers, torch.eye(terms)[-1:]])


@cache
def transforms(side: int, wanted: int, largest_tile: int) -> tuple[Tensor, Tensor, Tensor]:
    """Matrices that take a line of pixels to the points, a kernel too, and their product back.

    The first and last have the shape (points, tiles, pixels).
    """
    tiles = math.ceil(wanted / largest_tile)
    tile = math.ceil(wanted / tiles)
    points = tile + 2
    windows = torch.eye(tiles * tile + 2).double()[1 : side + 1].unfold(1, points, tile)
    places = torch.eye(tiles * tile).double()[:wanted].view(wanted, tiles, tile)
    forth = windows @ evaluation_matrix(points, points).inverse()
    back = places @ evaluation_matrix(tile, points).T
    kernel = evaluation_matrix(3, points)
    return forth.permute(2, 1, 0), kernel.kron(kernel), back.permute(2, 1, 0)


def both_ways(matrix: Tensor, maps: Tensor) -> Tensor:
    """Apply a matrix down the columns, and then along the rows, of (height, width, the rest)."""
    halfway = (matrix @ maps.flatten(1)).view(len(matrix), len(maps), -1)
    return torch.bmm(matrix.expand(len(matrix), -1, -1), halfway)


def winograd(features: Tensor, weight: Tensor, wanted: int | None = None) -> Tensor:
    """`conv2d(features, weight, padding=1)` for square maps, cut to a side of `wanted`."""
    count, channels, side, _ = features.shape
    coarse = weight.dtype == torch.bfloat16
    matrices = transforms(side, wanted or side, largest_tile=4 if coarse else 8)
    forth, to_points, back = (matrix.to(weight) for matrix in matrices)
    points, tiles, _ = forth.shape
    pixels = features.permute(2, 3, 0, 1)
    if pixels.requires_grad:  # the layer before is slow unless its gradient is channels-last
        pixels.register_hook(lambda grad: grad.movedim(2, 0).contiguous().movedim(0, 2))
    kernels = to_points @ weight.permute(2, 3, 1, 0).reshape(9, -1)
    kernels = kernels.view(points, 1, points, channels, -1).expand(-1, tiles, -1, -1, -1)
    maps = both_ways(forth.flatten(0, 1), pixels.reshape(side, side, -1))
    products = maps.view(points * tiles * points, -1, channels) @ kernels.flatten(0, 2)
    outputs = both_ways(back.flatten(0, 1).T, products.view(*maps.shape[:2], -1))
    outputs = outputs.unflatten(2, (count, -1)).permute(2, 3, 0, 1)
    return outputs.contiguous(memory_format=torch.channels_last)


class QuickConvolution(nn.Conv2d):
    """A padded 3 x 3 convolution that trains by Winograd's method where that is quicker.

    If it is `pooled` by twos, it may leave out the odd row and column that the pool would drop.
    """

    def __init__(self, inputs: int, outputs: int, pooled: bool = False) -> None:
        super().__init__(inputs, outputs, 3, padding=1, bias=False)
        self.pooled = pooled

    def forward(self, features: Tensor) -> Tensor:
        channels, height, width = features.shape[-3:]
        if features.dtype == torch.bfloat16:
            pays = channels >= 128 and height <= 8
        else:  # it saves work for each pair of channels, and adds some for each one
            pairs = channels * self.out_channels
            pays = pairs >= 20 * (channels + self.out_channels) and height <= 16
            pays &= not torch.is_autocast_enabled("cpu")
        # GPU libraries choose their own method.
        if pays and self.training and features.is_cpu and height == width > 1:
            wanted = height - height % 2 * self.pooled
            return winograd(features, self.weight.to(features.dtype), wanted)
        return super().forward(features)
