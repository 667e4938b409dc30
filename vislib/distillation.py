"""Teach a small model to give a large one's answers (Hinton, Vinyals and Dean, 2015)."""

from torch import Tensor
from torch.nn import functional


def distillation_loss(logits: Tensor, teacher_logits: Tensor, temperature: float = 3.0) -> Tensor:
    """A loss for `fit`, with the teacher's logits standing where the labels would.

    The temperature softens both sides, so that the teacher's second choices count too. A
    temperature T makes the gradient about T squared times smaller, so we multiply by that.
    """
    wanted = (teacher_logits / temperature).softmax(dim=1)
    return functional.cross_entropy(logits / temperature, wanted) * temperature**2
