"""Run by every chapter's set-up cell. It uses only the standard library until its last lines."""

import importlib
import os
import re
import subprocess
import sys
import tomllib
import warnings
from importlib import metadata
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def installed_version(requirement: str) -> str | None:
    try:
        return metadata.version(re.split(r"[^\w.-]", requirement)[0])
    except metadata.PackageNotFoundError:
        return None


def install_missing() -> None:
    """Add what the host lacks. What it has may be loaded already, or built for its GPU."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["chapters"]
    if missing := [requirement for requirement in wanted if not installed_version(requirement)]:
        versions = {name: installed_version(name) for name in ("torch", "torchvision", "numpy")}
        kept = [f"{name}=={version}" for name, version in versions.items() if version]
        print("Installing", ", ".join(missing), file=sys.stderr)
        command = [sys.executable, "-m", "pip", "install", "--quiet", *missing, *kept]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode:
            raise RuntimeError(f"pip could not install them:\n{result.stderr}")
        importlib.invalidate_caches()


if ROOT.is_relative_to(Path.cwd().resolve() / "vision-book"):  # fetched by the set-up cell
    install_missing()
    search_path = [str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
    os.environ["PYTHONPATH"] = os.pathsep.join(search_path)  # for `!python -m vislib` in a cell
sys.path[:0] = [str(folder) for folder in (ROOT, ROOT / "book") if str(folder) not in sys.path]
# PyTorch imports a progress bar that asks for Jupyter widgets, which the book does without.
warnings.filterwarnings("ignore", message="IProgress not found")
importlib.import_module("vislib.plots").use_style()
importlib.import_module("vislib.devices").keep_freed_memory()  # quicker on large pictures
