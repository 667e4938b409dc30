"""Stop training and carry on later, but only if it is the same training.

A checkpoint holds no pickle, which can run code when loaded. Its tensors go into a safetensors
file, and the structure around them into that file's JSON header.
"""

import json
from dataclasses import asdict
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from vislib.checkpoints.identity import describe, fingerprint
from vislib.errors import VislibError
from vislib.files import PathLike, from_home, write_whole

FORMAT_VERSION = "2"
OPTIMISER = "optimiser or learning rate"


class Checkpoint:
    """The file that `fit` writes after each epoch, and the parts whose state it holds."""

    def __init__(
        self, path: PathLike, model: nn.Module, batches: Any, optimizer: Any, schedule: Any,
        scaler: Any,
    ) -> None:  # fmt: skip
        self.path = from_home(path)
        self.parts: list[Any] = [model, batches, optimizer, schedule, scaler]
        self.learned = [weight for group in optimizer.param_groups for weight in group["params"]]
        self.names = {weight: name for name, weight in model.named_parameters()}
        if not self.names.keys() >= {*self.learned}:
            raise VislibError(
                "only the model is saved, so put all that learns in one nn.ModuleDict"
            )

    def describe_optimizer(self) -> str:
        _, _, optimizer, schedule, _ = self.parts
        groups = [dict(group) for group in optimizer.param_groups]
        for group in groups if schedule else ():  # it may have moved these already
            group["lr"] = group.get("initial_lr", group["lr"])
            group |= {"momentum": None, "betas": None} if "base_momentum" in group else {}
        return describe([type(optimizer), groups, [self.names[one] for one in self.learned]])

    def resume(
        self, epoch: type, validation: Any, step: Any, epochs: int, clip_norm: Any, seed: int | None
    ) -> tuple[int | None, list[Any]]:
        """Restore every part if the file exists. Returns the seed, and each `epoch` so far."""
        model, batches, _, schedule, _ = self.parts
        learning = frozenset(weight for weight in self.learned if weight.requires_grad)
        self.settings = {
            "model": describe(model, learning), "pictures or labels": fingerprint(batches),
            OPTIMISER: self.describe_optimizer(), "schedule": describe(schedule),
            "validation": validation is not None and fingerprint(validation),
            "loss": describe(step, learning), "epochs": epochs, "clip_norm": clip_norm,
            "seed": seed,
        }  # fmt: skip
        if not self.path.exists():
            return seed, []
        state = self.read()
        if self.settings[OPTIMISER] == state["optimiser now"]:  # the same one, as in a notebook
            self.settings[OPTIMISER] = state["settings"][OPTIMISER]
        if changed := [
            name for name, was in state["settings"].items() if self.settings[name] != was
        ]:
            raise VislibError(
                f"{self.path} belongs to another run (different {', '.join(changed)}). "
                "Choose another file, or delete it to start afresh."
            )
        for part, values in zip(self.parts, state["parts"], strict=True):
            if values:  # the scaler has no state if the run began in another precision
                part.load_state_dict(values)
        return state["seed"], [epoch(**record) for record in state["history"]]

    def save(self, seed: int, history: list[Any]) -> None:
        tensors: dict[str, Tensor] = {}

        def pack(value: Any) -> Any:
            if isinstance(value, Tensor):
                name = str(len(tensors))
                tensors[name] = value.detach().cpu().clone(memory_format=torch.contiguous_format)
                return {"tensor": name}
            if isinstance(value, dict):  # as pairs, since JSON would turn number keys into text
                return {"pairs": [[key, pack(item)] for key, item in value.items()]}
            return [pack(item) for item in value] if isinstance(value, list | tuple) else value

        parts: Any = [
            part.state_dict() if hasattr(part, "state_dict") else {} for part in self.parts
        ]
        state = {"settings": self.settings, "parts": parts, "seed": seed}
        state["optimiser now"] = self.describe_optimizer()
        text = json.dumps(pack(state | {"history": [asdict(epoch) for epoch in history]}))
        header = {"format_version": FORMAT_VERSION, "state": text}
        write_whole(self.path, safetensors.torch.save(tensors, header))

    def read(self) -> dict[str, Any]:
        def unpack(packed: dict[str, Any]) -> Any:
            return (
                dict(packed["pairs"])
                if "pairs" in packed
                else file.get_tensor(packed["tensor"]).clone()
            )

        try:
            with safetensors.safe_open(self.path, framework="pt") as file:
                header = file.metadata() or {}
                if header["format_version"] != FORMAT_VERSION:
                    raise ValueError("unknown format version")
                return dict(json.loads(header["state"], object_hook=unpack))
        except (safetensors.SafetensorError, KeyError, ValueError) as error:
            raise VislibError(
                f"{self.path}: damaged, or not a checkpoint that this vislib reads. "
                "Move it to start afresh."
            ) from error
