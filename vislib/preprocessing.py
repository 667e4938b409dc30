"""The steps between a picture and a model's input, which a saved run must remember."""

import math
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from vislib.files import PathLike
from vislib.images import load_image


@dataclass(frozen=True)
class Preprocessing:
    """Bring a picture to a square of `size` pixels, scale to 0..1, then normalise each channel."""

    size: int
    mean: tuple[float, ...]
    std: tuple[float, ...]
    crop: float = 1.0  # how much of the picture's shorter side the square takes
    interpolation: str = "bicubic"  # one of Pillow's ways of resizing
    whole: bool = False  # squash all of the picture into the square, and cut nothing off
    padded: bool = False  # or keep its shape as well, and fill the rest of the square with grey

    def __post_init__(self) -> None:
        pairs = list(zip(self.mean, self.std, strict=True))
        usable = all(math.isfinite(mean) and 0 < std < math.inf for mean, std in pairs)
        usable &= self.crop > 0 and str(self.interpolation).upper() in Image.Resampling.__members__
        if not (pairs and usable and isinstance(self.size, int) and self.size > 0):
            raise ValueError(f"{self} needs a size, finite means and positive deviations")

    @classmethod
    def measure(cls, images: Tensor, whole: bool = False) -> "Preprocessing":
        """Take the statistics from uint8 training images. `load_folder`'s are `whole`."""
        # Counting how often each of the 256 values occurs is exact, and needs no copy as floats.
        counts = torch.stack(
            [plane.flatten().bincount(minlength=256) for plane in images.unbind(1)]
        )
        shares = counts.cpu().double() / counts[0].sum().item()
        values = torch.arange(256).double() / 255
        mean = shares @ values
        std = (shares * (values - mean[:, None]) ** 2).sum(dim=1).sqrt()
        std[std == 0] = 1  # a constant channel has no spread to divide by
        return cls(images.shape[-1], tuple(mean.tolist()), tuple(std.tolist()), whole=whole)

    @classmethod
    def unscaled(cls, size: int, whole: bool = False) -> "Preprocessing":
        """Colour from 0 to 1, as a `DataLoader` gives it, with no normalising."""
        return cls(size, (0, 0, 0), (1, 1, 1), whole=whole)

    def pixels(self, picture: Image.Image) -> Tensor:
        """A picture or its central square, at the model's size, as uint8 (channels, size, size)."""
        picture = load_image(picture)  # upright and in 8 bits, as its file would be
        method, size = Image.Resampling[self.interpolation.upper()], self.size
        if self.padded and max(picture.size) < size * min(picture.size):  # else it would vanish
            square = ImageOps.pad(picture, (size, size), method, color="gray")
        elif self.whole or self.padded:
            square = picture.resize((size, size), method)
        elif self.crop == 1:
            square = ImageOps.fit(picture, (size, size), method)
        else:  # as the pretrained networks' makers do: resize it all, then cut out the middle
            shorter = int(size / self.crop)
            width, height = (shorter * side // min(picture.size) for side in picture.size)
            left, top = round((width - size) / 2), round((height - size) / 2)
            resized = picture.resize((width, height), method)
            square = resized.crop((left, top, left + size, top + size))
        values = np.array(square.convert("L" if len(self.mean) == 1 else "RGB"))
        return torch.from_numpy(np.atleast_3d(values)).permute(2, 0, 1)

    def open(self, path: PathLike | BinaryIO) -> Image.Image:
        """Load a file, without decoding much more detail than `pixels` will keep."""
        return load_image(path, at_least=max(int(self.size / self.crop), 224))

    def sample(self, count: int) -> Tensor:
        """Inputs of the right shape and range, for trying a model. They are the same every time."""
        shape = (count, len(self.mean), self.size, self.size)
        return self(torch.randint(256, shape, generator=torch.Generator().manual_seed(0)))

    def __call__(self, images: Tensor) -> Tensor:
        """Normalise pixels that run from 0 to 255."""
        both = torch.tensor([self.mean, self.std], dtype=torch.float32, device=images.device)
        mean, std = 255 * both[..., None, None]
        return (images - mean).div_(std)
