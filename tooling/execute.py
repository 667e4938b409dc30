"""Run chapters in full, and store the results in the committed notebooks."""

import os
import re
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from tooling import chapters

QUIET = ["--IPKernelApp.log_level=ERROR"]


def execute(script: Path) -> None:
    """Run one chapter, and keep the result under _build."""
    print(f"Running {script.stem} ...", file=sys.stderr, flush=True)
    notebook = chapters.read_script(script)
    fetch_data(script.read_text(encoding="utf-8"))
    environment = {name: value for name, value in os.environ.items() if name != "VISLIB_BUDGET"}
    environment["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"  # as widgets, they would need a CDN
    start = time.perf_counter()
    try:
        client = NotebookClient(notebook, timeout=None, record_timing=False, extra_arguments=QUIET)
        client.execute(cwd=chapters.BOOK, env=environment)
    except CellExecutionError as error:
        raise SystemExit(f"{script.name} failed:\n{error}") from None
    for cell in chapters.code_cells(notebook):  # a finished progress bar has nothing to say
        cell.outputs = [
            output
            for output in cell.outputs
            if not (output.get("name") == "stderr" and "\r" in output.text)
        ]
    notebook.metadata["executed_code"] = chapters.fingerprint(notebook)
    notebook.metadata["executed_seconds"] = round(time.perf_counter() - start)
    chapters.run_path(script).parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, chapters.run_path(script))
    print(f"  done in {notebook.metadata['executed_seconds']} s", file=sys.stderr)


def fetch_data(code: str) -> None:
    """Download here and not in the kernel, where nobody would see the progress bar."""
    from vislib import VislibError
    from vislib.downloads import DOWNLOADS
    from vislib.files import data_folder
    from vislib.practice import practice_chosen

    try:
        for name, download in DOWNLOADS.items():
            if re.search(rf"(load|read)_{name}\(", code) and not practice_chosen():
                download(data_folder())
    except VislibError as error:
        raise SystemExit(str(error)) from None


def run(names: list[str]) -> None:
    """Run the named chapters or, with no names, all that have changed since their last run."""
    for script in chapters.find_chapters(names):
        if names or not chapters.with_outputs(script, chapters.run_path(script)):
            execute(script)


def store(names: list[str]) -> None:
    """Bring committed notebooks up to date, running those that are named or have new code."""
    if os.environ.get("VISLIB_PRACTICE") == "1":
        raise SystemExit("Committed notebooks come from the real data: unset VISLIB_PRACTICE.")
    for script in chapters.find_chapters(names):
        write_setup_cell(script)
        committed = script.with_suffix(".ipynb")
        notebook = None if names else chapters.with_outputs(script, committed)
        if notebook is None:
            execute(script)
            notebook = chapters.with_outputs(script, chapters.run_path(script))
        if notebook is None:
            raise SystemExit(f"The code of {script.name} changed while it ran. Store it again.")
        chapters.remove_data_pictures(notebook)
        nbformat.write(notebook, committed)
        script.touch()  # Jupytext refuses to open a pair whose notebook is the newer file


def write_setup_cell(script: Path) -> None:
    code = chapters.setup_cell(chapters.read_settings()["repository"]["url"])
    text = re.sub(
        r'(?ms)^(# %% tags=\["setup".*?\n).*?(?=^# %%)',
        lambda match: f"{match[1]}{code}\n\n",
        script.read_text(encoding="utf-8"),
    )
    script.write_text(text, encoding="utf-8", newline="\n")
