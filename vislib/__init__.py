"""The small library behind *From Pixels to ResNets*.

Read its core in the order in which data flows: `datasets`, `preprocessing`, `augment`, `batches`,
`models.classic`, `models.resnet`, `steps`, `training`, `evaluation`, `plots`.
"""

from importlib import import_module
from typing import Any

from vislib.errors import VislibError

__all__ = ["VislibError", "load_folder", "load_image"]


def __getattr__(name: str) -> Any:
    """Import these when they are asked for, so that the rest needs no image libraries."""
    homes = {"load_folder": "vislib.folders.division", "load_image": "vislib.images"}
    if name not in homes:
        raise AttributeError(f"module 'vislib' has no attribute {name!r}")
    return getattr(import_module(homes[name]), name)
