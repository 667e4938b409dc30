"""A saved run: a folder with a model's weights and all that is needed to use them.

`model.safetensors` holds the weights, `metrics.json` the scores, and `run.json` the architecture,
classes and preprocessing. None of them can hold code. docs/runs.md gives the format.
"""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import nn

from vislib.errors import VislibError
from vislib.files import PathLike, write_together
from vislib.models import ARCHITECTURES
from vislib.models.views import MirrorAverage, ShiftAverage
from vislib.preprocessing import Preprocessing

FORMAT_VERSION = 1
PRETRAINED_CIFAR10 = Path(__file__).parent / "pretrained" / "cifar10-90"


@dataclass
class Run:
    """A trained model, with all that is needed to use it again."""

    model: nn.Module
    classes: list[str]
    preprocessing: Preprocessing
    architecture: str | None = None  # a key of ARCHITECTURES, or None for a model of your own
    arguments: dict[str, Any] = field(default_factory=dict)  # for it, besides `classes`
    mirror: bool = False  # whether predictions average a picture with its mirror image
    metrics: dict[str, Any] = field(default_factory=dict)
    shifts: bool = False  # whether they average it with two shifted copies; with mirror, six views

    def predictor(self) -> nn.Module:
        """The model as it answers, averaging whatever views the run uses."""
        model = MirrorAverage(self.model) if self.mirror else self.model
        return ShiftAverage(model) if self.shifts else model


def to_json(value: object) -> bytes:
    return (json.dumps(value, indent=2) + "\n").encode()


def save_run(run: Run, folder: PathLike, *, overwrite: bool = False) -> None:
    """Write the run's files. A folder that holds a run is refused, unless `overwrite` is set."""
    folder = Path(folder)
    if (folder / "run.json").exists() and not overwrite:
        raise VislibError(f"{folder} already holds a run. Choose another, or pass overwrite=True.")
    weights = safetensors.torch.save(
        {
            name: values.cpu().clone(memory_format=torch.contiguous_format)
            for name, values in run.model.state_dict().items()
        }
    )
    description = {
        "format_version": FORMAT_VERSION,
        "architecture": run.architecture,
        "arguments": run.arguments,
        "classes": run.classes,
        "preprocessing": asdict(run.preprocessing),
        "mirror": run.mirror,
        "shifts": run.shifts,
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
    }
    files = {
        "model.safetensors": weights,
        "metrics.json": to_json(run.metrics),
        "run.json": to_json(description),  # last, because it marks the run as finished
    }
    write_together({folder / name: content for name, content in files.items()})


def load_run(folder: PathLike, model: nn.Module | None = None) -> Run:
    """Open a run on the CPU, ready to predict. Pass `model` if the architecture is your own."""
    folder = Path(folder)
    if not (folder / "run.json").is_file():
        raise VislibError(f"{folder} is not a finished run: it has no run.json")
    path = folder / "run.json"
    try:
        description = json.loads(path.read_bytes())
        if (version := description["format_version"]) != FORMAT_VERSION:
            raise VislibError(f"{path} has format version {version!r}; update vislib to open it")
        classes, architecture = description["classes"], description["architecture"]
        if model is None:
            if architecture not in ARCHITECTURES:
                raise VislibError(
                    f"{path}: vislib cannot build this architecture. "
                    "Build it in Python, and call load_run(folder, model)."
                )
            model = ARCHITECTURES[architecture](classes=len(classes), **description["arguments"])
        steps = description["preprocessing"]
        preprocessing = Preprocessing(steps["size"], tuple(steps["mean"]), tuple(steps["std"]))
        checksum = description["weights_sha256"]
        run = Run(
            model.cpu().eval(), classes, preprocessing,
            architecture, description["arguments"], description["mirror"],
            shifts=description.get("shifts", False),
        )  # fmt: skip

        path = folder / "metrics.json"
        run.metrics = dict(json.loads(path.read_bytes()))

        path = folder / "model.safetensors"
        weights = path.read_bytes()
        if hashlib.sha256(weights).hexdigest() != checksum:
            raise VislibError(f"{path} is damaged, or belongs to another run")
        model.load_state_dict(safetensors.torch.load(weights))
    except VislibError:
        raise
    except OSError as error:
        raise VislibError(f"{path}: {error.strerror}") from error
    except RuntimeError as error:
        raise VislibError(f"{path} does not fit the model's layers") from error
    except (KeyError, TypeError, ValueError, safetensors.SafetensorError) as error:
        raise VislibError(f"{path} is damaged, or was not written by vislib") from error
    return run
