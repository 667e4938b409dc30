"""What `train_folder` needs from a way of learning: `frozen`, `scratch` or `fine_tuning`."""

from collections.abc import Callable
from typing import Protocol

from torch import Tensor

from vislib.experiments import OutputFolder
from vislib.folders.division import Division
from vislib.folders.photos import Photos
from vislib.preprocessing import Preprocessing
from vislib.runs import Run


class Way(Protocol):
    preprocessing: Preprocessing

    def encode(self, pixels: Tensor) -> Tensor:
        """What to keep of each photo in a batch."""

    def train(
        self,
        photos: Photos,
        division: Division,
        seed: int,
        say: Callable,
        output: OutputFolder | None,
    ) -> Run:
        """With no `output`, this is a trial, and it leaves no checkpoint or log."""

    def answer(self, run: Run, photos: Photos, which: Tensor) -> tuple[Tensor, Tensor]:
        """The logits and the embeddings of the chosen photos, for the latest run."""

    def features(self, run: Run, photos: Photos, which: Tensor) -> Tensor:
        """Rows on which a linear layer can tell the classes apart."""
