"""Run chapters in full, and store the results in the committed notebooks."""

import os
import re
import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, DeadKernelError
from nbformat import NotebookNode

from tooling import chapters

QUIET = ["--IPKernelApp.log_level=ERROR"]


class ChapterError(Exception):
    """A chapter did not finish. The message's last line names it and says why."""


def execute(script: Path) -> NotebookNode:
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
        details = re.sub(r"\x1b\[[\d;]*m", "", str(error))  # colours, which a log shows as codes
        cause = f"{error.ename}: {error.evalue}".splitlines()[0]
        raise ChapterError(f"{details}\n{script.stem}: stopped by an error. {cause}") from None
    except DeadKernelError:
        raise ChapterError(f"{script.stem}: Python died, perhaps for lack of memory.") from None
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
    return notebook


def fetch_data(code: str) -> None:
    """Download here and not in the kernel, where nobody would see the progress bar."""
    from vislib import VislibError
    from vislib.downloads import DOWNLOADS
    from vislib.files import data_folder
    from vislib.practice import practice_chosen

    try:
        for name, download in DOWNLOADS.items():
            loads = rf"(load|read|open)_{name}\(|{name}_folder\("
            if re.search(loads, code) and not practice_chosen():
                download(data_folder())
    except VislibError as error:
        raise SystemExit(str(error)) from None


def report_claims(script: Path, notebook: NotebookNode) -> list[str]:
    """Echo the claims that differ under the chapter's name, and return them with that name."""
    if lines := chapters.differing_claims(notebook):
        print(f"In {script.stem}:", *lines, sep="\n", file=sys.stderr)
    return [f"{script.stem}: {line}" for line in lines]


def run(names: list[str]) -> None:
    """Run the named chapters or, with no names, all that have changed since their last run."""
    for script in chapters.find_chapters(names):
        notebook = None if names else chapters.with_outputs(script, chapters.run_path(script))
        try:
            report_claims(script, notebook or execute(script))
        except ChapterError as error:
            raise SystemExit(
                f"{error}\nThe book was not built. The chapters that finished are kept: "
                "`python tasks.py book` builds with them, and with the stored outputs of the rest."
            ) from None


def store(names: list[str]) -> None:
    """Bring committed notebooks up to date, running those that are named or have no run yet.

    A chapter that fails, or whose run differs from its text, keeps the notebook that it had.
    """
    if os.environ.get("VISLIB_PRACTICE") == "1":
        raise SystemExit("Committed notebooks come from the real data: unset VISLIB_PRACTICE.")
    refused = []
    for script in chapters.find_chapters(names):
        write_setup_cell(script)
        try:
            notebook = outputs_to_store(script, run_again=bool(names))
        except ChapterError as error:
            print(error, file=sys.stderr)
            refused.append(str(error).splitlines()[-1])
            continue
        if differences := report_claims(script, notebook):
            refused += differences
            continue
        chapters.remove_data_pictures(notebook)
        nbformat.write(notebook, script.with_suffix(".ipynb"))
        script.touch()  # Jupytext refuses to open a pair whose notebook is the newer file
    if refused:
        advice = "Mend each, and name it to run it again: python tasks.py store CHAPTER"
        raise SystemExit("\n".join(["These chapters were not stored:", *refused, advice]))


def outputs_to_store(script: Path, run_again: bool) -> NotebookNode:
    """The committed outputs while they fit the code, or else a full run's, made now if need be."""
    for source in [] if run_again else [script.with_suffix(".ipynb"), chapters.run_path(script)]:
        if notebook := chapters.with_outputs(script, source):
            return notebook
    execute(script)
    if notebook := chapters.with_outputs(script, chapters.run_path(script)):
        return notebook
    raise ChapterError(f"{script.stem}: its code changed while it ran.")


def write_setup_cell(script: Path) -> None:
    code = chapters.setup_cell(chapters.read_settings()["repository"]["url"])
    text = re.sub(
        r'(?ms)^(# %% tags=\["setup".*?\n).*?(?=^# %%)',
        lambda match: f"{match[1]}{code}\n\n",
        script.read_text(encoding="utf-8"),
    )
    script.write_text(text, encoding="utf-8", newline="\n")
