"""Build the HTML book from a staged copy, so that no tracked file changes."""

import math
import os
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import yaml

from tooling import chapters, live
from tooling.pictures import add_pictures
from tooling.teaching import edition


def run_time(script: Path) -> str:
    """How long the stored run took, rounded up as far as such a time can be trusted."""
    seconds = chapters.read_notebook(script.with_suffix(".ipynb")).metadata.get("executed_seconds")
    if seconds is None:  # a reader's Jupyter has saved over the record
        return "not recorded"
    return (
        f"{math.ceil(seconds / 10) * 10} s" if seconds <= 50 else f"{math.ceil(seconds / 60)} min"
    )


def substitutions() -> dict[str, str]:
    """What the Markdown pages take from the chapters and the command, so that it cannot drift."""
    values = {f"time_{chapters.label(one)}": run_time(one) for one in chapters.find_chapters()}
    for name in ("data", "train", "predict", "score", "demo", "export", "digits"):
        command = [sys.executable, "-m", "vislib", name, "--help"]
        plain = os.environ | {"COLUMNS": "90", "PYTHON_COLORS": "0"}
        text = subprocess.check_output(command, cwd=chapters.ROOT, env=plain, text=True)
        values[f"help_{name}"] = f"```text\n{text}```"
    return values


def stage(source: Path, use_runs: bool, solutions: bool = True) -> None:
    """Copy in the pages, with a full run's outputs where there is one, or else the stored ones."""
    shutil.rmtree(source, ignore_errors=True)
    shutil.copytree(chapters.BOOK / "_static", source / "book/_static")
    shutil.copy(chapters.ROOT / "_toc.yml", source)
    for page in chapters.BOOK.glob("*.md"):
        text = page.read_bytes() if solutions else edition.without_solutions(page)
        (source / "book" / page.name).write_bytes(text)

    settings = chapters.read_settings()
    settings["parse"]["myst_substitutions"] = substitutions()
    if not solutions:
        settings["repository"]["url"] = ""  # its notebooks have them
    if settings["repository"]["url"]:
        settings["launch_buttons"] = {"colab_url": "https://colab.research.google.com"}
    (source / "_config.yml").write_text(yaml.safe_dump(settings), encoding="utf-8")

    for script in chapters.find_chapters():
        committed = script.with_suffix(".ipynb")
        notebook = chapters.with_outputs(script, chapters.run_path(script)) if use_runs else None
        notebook = notebook or chapters.with_outputs(script, committed)
        if notebook is None:
            print(f"{committed.name} differs from its script; using it as it is.", file=sys.stderr)
            notebook = chapters.read_notebook(committed)
        if not solutions:
            edition.hide_solutions(notebook)
        add_pictures(script, notebook, cache=source.parent / "pictures")
        for cell in chapters.code_cells(notebook):
            if "alt" in cell.metadata:
                cell.metadata["mystnb"] = {"image": {"alt": cell.metadata["alt"]}}
        nbformat.write(notebook, source / "book" / committed.name)


def build(parent: Path = chapters.ROOT, use_runs: bool = True, solutions: bool = True) -> Path:
    """Write `parent/_build/html`, treating warnings as errors, and return its first page."""
    source = parent / "_build" / "source"
    stage(source, use_runs, solutions)
    live.write_files(source / "book/_static/live/files")
    shutil.rmtree(parent / "_build" / "html", ignore_errors=True)
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    options = ["--path-output", str(parent), "--all", "--warningiserror", "--keep-going"]
    command += [str(source), *options]  # run in the root, where it can import `tooling.pages`
    result = subprocess.run(command, cwd=chapters.ROOT, capture_output=True, text=True)
    if result.returncode:
        raise SystemExit(f"{result.stdout}\n{result.stderr}\nThe book did not build.")
    if not solutions:
        edition.write_zip(parent / "_build" / "html" / "book.zip")
    return parent / "_build" / "html" / "index.html"
