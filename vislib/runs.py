"""A saved run: a folder with a model's weights and all that is needed to use them.

`model.safetensors` holds the weights, `metrics.json` the scores, and `run.json` the architecture,
classes and preprocessing. None of them can hold code. docs/runs.md gives the format.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import nn

from vislib.errors import VislibError
from vislib.evaluation import infer
from vislib.familiarity import Memory
from vislib.files import PathLike, from_home, write_together
from vislib.models import ARCHITECTURES
from vislib.models.views import MirrorAverage, ShiftAverage
from vislib.preprocessing import Preprocessing

FORMAT_VERSION = 3  # what earlier versions lack has defaults that are right for them
FILES = ("model.safetensors", "metrics.json", "run.json")  # the last marks a run as finished
REPORTS = ("report.html", "photos.json", "thumbnails.png")  # which a run from a folder adds
MEMORY, VOTES = "vislib/memory", "vislib/votes"  # their names among the weights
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
    memory: Memory | None = None  # of its training photos, by which it notices unfamiliar ones

    def predictor(self) -> nn.Module:
        """The model as it answers, averaging whatever views the run uses."""
        model = MirrorAverage(self.model) if self.mirror else self.model
        return ShiftAverage(model) if self.shifts else model


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else str(value)  # a tensor, or a path


def to_json(value: object) -> bytes:
    return (json.dumps(value, indent=2, default=_plain) + "\n").encode()


def save_run(run: Run, folder: PathLike, *, overwrite: bool = False) -> None:
    """Write the run's files, if they will open again. None is replaced without `overwrite`."""
    folder = from_home(folder)
    if (taken := [name for name in FILES[::-1] if (folder / name).exists()]) and not overwrite:
        what = "a run" if "run.json" in taken else taken[0]
        raise VislibError(f"{folder} already holds {what}. Choose another, or pass overwrite=True.")
    run = replace(run, model=getattr(run.model, "_orig_mod", run.model))  # if it was compiled
    architecture, arguments = _how_to_build(run)
    remembered = {MEMORY: run.memory.embeddings, VOTES: run.memory.votes} if run.memory else {}
    weights = safetensors.torch.save(
        {
            name: values.cpu().clone(memory_format=torch.contiguous_format)
            for name, values in (run.model.state_dict() | remembered).items()
            if values is not None
        }
    )
    description = {
        "format_version": FORMAT_VERSION,
        "architecture": architecture,
        "arguments": arguments,
        "classes": run.classes,
        "preprocessing": asdict(run.preprocessing),
        "mirror": run.mirror,
        "shifts": run.shifts,
        "familiar_limit": run.memory.limit if run.memory else None,
        "familiar_sharpness": run.memory.sharpness if run.memory else None,
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
    }
    contents = [weights, to_json(run.metrics), to_json(description)]
    other_weights = len(taken) == len(FILES) and (folder / FILES[0]).read_bytes() != weights
    outdated = other_weights and (folder / "photos.json").exists()  # so the report is ours
    write_together({folder / name: content for name, content in zip(FILES, contents, strict=True)})
    for name in REPORTS if outdated else ():  # they describe the model that was there before
        (folder / name).unlink(missing_ok=True)


def _build(architecture: str, classes: list[str], arguments: dict[str, Any]) -> nn.Module:
    with torch.random.fork_rng([]):  # its starting weights are about to be replaced
        return ARCHITECTURES[architecture](classes=len(classes), **arguments)


def _how_to_build(run: Run) -> tuple[str | None, dict[str, Any]]:
    """An architecture and arguments that are seen to give the run's own answers."""
    given = {key: one for key, one in run.arguments.items() if key not in ("classes", "pretrained")}
    ways = [(run.architecture, given)] if run.architecture else []
    if made := getattr(run.model, "pretrained_cfg", None):  # a timm model knows its own name
        ways.append(("timm", {"name": made["architecture"], "size": run.preprocessing.size}))
    answer = partial(infer, inputs=[run.preprocessing.sample(2)], precision=torch.float32)
    for architecture, arguments in ways:
        with suppress(KeyError, TypeError, ValueError, RuntimeError, AssertionError):
            copy = _build(architecture, run.classes, json.loads(json.dumps(arguments)))
            copy.load_state_dict(run.model.state_dict())
            torch.testing.assert_close(answer(copy), answer(run.model), rtol=1e-3, atol=1e-3)
            return architecture, arguments
    if run.architecture:
        raise VislibError(
            f"{run.architecture!r} with {given} and {len(run.classes)} classes does not build this "
            "model, so the run could not be opened. With architecture=None, any model can be "
            "saved, and opened with load_run(folder, model)."
        )
    return None, given


def load_run(folder: PathLike, model: nn.Module | None = None) -> Run:
    """Open a run on the CPU, ready to predict. Pass `model` if the architecture is your own."""
    folder = from_home(folder)
    if not (folder / "run.json").is_file():
        raise VislibError(f"{folder} is not a finished run: it has no run.json")
    path = folder / "run.json"
    try:
        description = json.loads(path.read_bytes())
        if (version := description["format_version"]) not in (1, 2, FORMAT_VERSION):
            raise VislibError(f"{path} has format version {version!r}; update vislib to open it")
        classes, architecture = description["classes"], description["architecture"]
        if model is None:
            if architecture not in ARCHITECTURES:
                raise VislibError(
                    f"{path}: vislib cannot build this architecture. "
                    "Build it in Python, and call load_run(folder, model)."
                )
            model = _build(architecture, classes, description["arguments"])
        steps = description["preprocessing"]
        preprocessing = Preprocessing(**steps | {key: tuple(steps[key]) for key in ("mean", "std")})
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
        tensors = safetensors.torch.load(weights)
        if (limit := description.get("familiar_limit")) is not None:
            voting = tensors.pop(VOTES, None), float(description.get("familiar_sharpness", 0))
            run.memory = Memory(tensors.pop(MEMORY), float(limit), *voting)
        model.load_state_dict(tensors)
    except VislibError:
        raise
    except OSError as error:
        raise VislibError(f"{path}: {error.strerror}") from error
    except RuntimeError as error:
        raise VislibError(f"{path} does not fit the model's layers") from error
    except (KeyError, TypeError, ValueError, safetensors.SafetensorError) as error:
        raise VislibError(f"{path} is damaged, or was not written by vislib") from error
    return run
