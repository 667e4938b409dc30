"""Run by every chapter's set-up cell. It uses only the standard library until its last lines."""

import importlib
import os
import re
import subprocess
import sys
import tomllib
import warnings
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[2]
MODULES = {
    "ipython": "IPython",
    "opencv-python-headless": "cv2",
    "pillow": "PIL",
    "scikit-image": "skimage",
}


def is_present(requirement: str) -> bool:
    """By its module, since several packages supply `cv2`, and each would overwrite the other."""
    name = re.split(r"[^\w.-]", requirement)[0]
    return find_spec(MODULES.get(name, name.replace("-", "_"))) is not None


def install_missing() -> None:
    """Add what the host lacks. What it has may be loaded already, or built for its GPU."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    wanted = project["dependencies"] + project["optional-dependencies"]["chapters"]
    if not (missing := [requirement for requirement in wanted if not is_present(requirement)]):
        return
    print("Installing", ", ".join(name.split(";")[0] for name in missing), file=sys.stderr)
    # Held to these versions, pip picks releases of the new packages that fit beside them.
    names = {package.metadata.get("Name") for package in metadata.distributions()}
    kept = [f"{name}==={metadata.version(name)}" for name in names if name]
    with TemporaryDirectory() as scratch:
        constraints = Path(scratch, "kept.txt")
        constraints.write_text("\n".join(kept), encoding="utf-8")
        command = [sys.executable, "-m", "pip", "install", "--quiet", "-c", str(constraints)]
        result = subprocess.run([*command, *missing], capture_output=True, text=True)
    if result.returncode:
        raise RuntimeError(f"pip could not install them:\n{result.stdout}{result.stderr}")
    importlib.invalidate_caches()


if ROOT.is_relative_to(Path.cwd().resolve() / "vision-book"):  # fetched by the set-up cell
    install_missing()
    search_path = [str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
    os.environ["PYTHONPATH"] = os.pathsep.join(search_path)  # for `!python -m vislib` in a cell
sys.path[:0] = [str(folder) for folder in (ROOT, ROOT / "book") if str(folder) not in sys.path]
# PyTorch imports a progress bar that asks for Jupyter widgets, which the book does without.
warnings.filterwarnings("ignore", message="IProgress not found")
importlib.import_module("vislib.plots").use_style()
importlib.import_module("vislib.memory").keep_freed_memory()  # quicker on large pictures
