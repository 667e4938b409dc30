"""Run chapters on the small budget as a reader would: in another folder, or on another Python.

`python -m tooling.rehearse PYTHON` tries every chapter as Colab would, on a Python that has Colab's
packages. It needs the network, for the packages that the set-up cell adds to that Python.
"""

import os
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from tooling import chapters

# Colab has loaded these before a reader's first cell, so no upgrade could reach them.
PRELOADED = "import matplotlib.pyplot, numpy, PIL.Image, PIL.ImageFile, google.protobuf.message"


def code_of(script: Path) -> list[str]:
    return [cell.source for cell in chapters.code_cells(chapters.read_script(script))]


def run_cells(sources: list[str], folder: Path, python: str = sys.executable) -> None:
    """Run code in a new kernel. The first cell that fails raises `CellExecutionError`."""
    kernel = AsyncKernelManager()
    assert kernel.kernel_spec is not None
    kernel.kernel_spec.argv[0] = python
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, sources)])
    client = NotebookClient(notebook, kernel, extra_arguments=["--IPKernelApp.log_level=ERROR"])
    environment = os.environ | {"VISLIB_BUDGET": "small", "PYDEVD_DISABLE_FILE_VALIDATION": "1"}
    client.execute(cwd=folder, env=environment, cleanup_kc=True)


def installed(python: str) -> set[str]:
    command = [python, "-I", "-m", "pip", "list", "--format=freeze"]
    return set(subprocess.check_output(command, text=True).split())


def run_alone(script: Path, python: str, book: Path) -> bool:
    """Whether the chapter runs in a folder that holds nothing but the zipped book."""
    with TemporaryDirectory() as folder:
        shutil.copy(book, folder)
        try:
            run_cells([PRELOADED, *code_of(script)], Path(folder), python)
        except CellExecutionError as error:
            print(f"{script.stem} failed:\n{error}", flush=True)
            return False
    print(f"{script.stem} ran", flush=True)
    return True


def main(python: str, *names: str) -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # the chapters run side by side
    before, (first, *others) = installed(python), chapters.find_chapters([*names])
    tracked = subprocess.check_output(["git", "ls-files"], cwd=chapters.ROOT, text=True)
    with TemporaryDirectory() as scratch, ThreadPoolExecutor(os.process_cpu_count()) as pool:
        with zipfile.ZipFile(book := Path(scratch, "book.zip"), "w") as archive:
            for name in tracked.splitlines():
                archive.write(chapters.ROOT / name, name)
        ran = [run_alone(first, python, book)]  # on its own, since it installs what is missing
        ran += pool.map(lambda script: run_alone(script, python, book), others)
    if changed := before - installed(python):
        sys.exit(f"The set-up cell changed {', '.join(sorted(changed))}.")
    if not all(ran):
        sys.exit(f"{ran.count(False)} of {len(ran)} chapters failed.")
    print(f"All {len(ran)} chapters ran, and none of the host's {len(before)} packages changed.")


if __name__ == "__main__":
    main(*sys.argv[1:])
