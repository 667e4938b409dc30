"""Ask a trained model more than once."""

from torch import Tensor, nn
from torch.nn import functional


class MirrorAverage(nn.Module):
    """Average the logits for a picture and its mirror image. Their errors partly cancel."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: Tensor) -> Tensor:
        return (self.model(inputs) + self.model(inputs.flip(-1))) / 2


class ShiftAverage(nn.Module):
    """Give half the weight to a picture, and half to its two diagonal shifts of one pixel."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: Tensor) -> Tensor:
        padded = functional.pad(inputs, [1] * 4, mode="reflect")
        shifted = self.model(padded[..., :-2, :-2]) + self.model(padded[..., 2:, 2:])
        return self.model(inputs) / 2 + shifted / 4
