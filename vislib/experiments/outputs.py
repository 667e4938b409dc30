"""The folder that a training command writes to. It never overwrites another run."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vislib.errors import VislibError
from vislib.files import PathLike, from_home, write_whole
from vislib.runs import FILES, REPORTS, Run, save_run, to_json
from vislib.training import Epoch

WRITTEN = (*FILES, *REPORTS, "checkpoint.safetensors", "tensorboard")


class OutputFolder:
    """Accepts a new folder, or one that holds an unfinished run with the same `settings`."""

    def __init__(self, path: PathLike, **settings: object) -> None:
        self.path = from_home(path)
        self.marker, self.identity = self.path / "unfinished.json", to_json(settings)
        self._refuse_other_runs()

    def begin(self) -> None:
        self._refuse_other_runs()  # again, since a download can take an hour
        write_whole(self.marker, self.identity)

    def checkpoint(self, fingerprint: int = 0) -> Path:
        """Where to checkpoint. Data with another `fingerprint` starts anew in another file."""
        path = self.path / f"checkpoint{f'-{fingerprint:016x}' if fingerprint else ''}.safetensors"
        if path.exists():
            print(f"Resuming from {path}", file=sys.stderr)
        return path

    @contextmanager
    def logging(self, show: Callable[[Epoch], None]) -> Iterator[Callable[[Epoch], None]]:
        """Gives a function that shows an epoch, and logs it for TensorBoard."""
        from vislib.logs import SummaryWriter, log_epoch  # slow to import

        folder = str(self.path / "tensorboard")

        def report(epoch: Epoch) -> None:
            show(epoch)
            log_epoch(writer, epoch)

        try:
            # A resumed run logs its early epochs again, so the old copies are purged.
            with SummaryWriter(folder, purge_step=0) as writer:
                yield report
        except OSError as error:
            error.filename = error.filename or folder  # TensorBoard does not say what failed
            raise

    def finish(self, run: Run) -> None:
        self._refuse_other_runs()
        save_run(run, self.path, overwrite=True)  # any files there are from an earlier try
        for pattern in ("checkpoint.safetensors", f"checkpoint-{'[0-9a-f]' * 16}.safetensors"):
            for checkpoint in self.path.glob(pattern):
                checkpoint.unlink()
        self.marker.unlink()

    def _refuse_other_runs(self) -> None:
        advice = "Choose another folder, or delete that one."
        if self.path.is_file():
            raise VislibError(f"{self.path} is a file. Name a folder to save the run in.")
        if (self.path / "run.json").exists():
            raise VislibError(f"{self.path} already holds a finished run. {advice}")
        if self.marker.exists():
            if self.marker.read_bytes() != self.identity:
                other = " ".join(self.marker.read_text(errors="replace").split())
                raise VislibError(f"{self.path} holds another, unfinished run: {other}. {advice}")
            return
        for name in WRITTEN:
            if (self.path / name).exists():
                raise VislibError(f"{self.path / name} is not from this run. {advice}")
