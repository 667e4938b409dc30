"""Mark a folder of submissions into a CSV. nbgrader runs each one and awards its marks."""

import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from nbformat import NotebookNode
from nbgrader.api import Gradebook

from tooling import chapters
from tooling.execute import fetch_data
from tooling.teaching import sources, submissions
from tooling.teaching.handouts import ASSIGNMENT, NOTEBOOK, make_course, write_notebook
from tooling.teaching.limits import Limits, OverLimit, run_within
from tooling.teaching.submissions import Unmarkable
from vislib.files import data_folder, visible_entries
from vislib.practice import practice_chosen
from vislib.spreadsheets import as_text, write_rows

STUDENT = "student"


@dataclass(frozen=True)
class Result:
    """The marks that each check gave, and the notebook as it ran, if it reached the end."""

    marks: dict[str, float] = field(default_factory=dict)
    note: str = ""
    notebook: NotebookNode | None = None


def environment() -> dict[str, str]:
    return os.environ | {
        "PYTHONPATH": f"{chapters.ROOT}{os.pathsep}{chapters.BOOK}",  # as the set-up cell would
        "VISLIB_DATA": str(data_folder().resolve()),
        "PIP_DRY_RUN": "1",  # a `!pip install` left over from Colab must not change this Python
        "PIP_NO_INDEX": "1",
    }


def autograde(notebook: NotebookNode, course: Path, limits: Limits) -> Result:
    """Each notebook gets a fresh copy of the course, so that it cannot spoil the next one's."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        copy = shutil.copytree(course, Path(scratch, "course"))
        write_notebook(notebook, copy / "submitted" / STUDENT / NOTEBOOK)
        command = [sys.executable, "-m", "nbgrader", "autograde", ASSIGNMENT]
        command += [f"--Execute.timeout={limits.cell_seconds}"]
        # An interrupted cell may take a while to stop, or to deliver all that it printed.
        command += ["--Execute.iopub_timeout=120"]
        log = run_within(limits, command, copy, environment())
        if "Timeout waiting for IOPub" in log:
            raise Unmarkable("a cell ran out of time, and could not be interrupted")
        if "DeadKernelError" in log:
            raise Unmarkable("crashed Python")
        if not (graded := copy / "autograded" / STUDENT / NOTEBOOK).exists():
            print(log, file=sys.stderr)
            raise Unmarkable("nbgrader failed, and printed why")
        with Gradebook(f"sqlite:///{copy / 'gradebook.db'}") as gradebook:
            grades = gradebook.find_submission_notebook(NOTEBOOK.stem, ASSIGNMENT, STUDENT).grades
            scores = {grade.name: grade.auto_score or 0 for grade in grades}
        ran = chapters.read_notebook(graded)
    errors = [output.get("ename") for cell in chapters.code_cells(ran) for output in cell.outputs]
    slow = errors.count("CellTimeoutError")
    note = f"cells stopped after {limits.cell_seconds} s: {slow}" if slow else ""
    return Result({name: scores[name] for name in sources.marks_available(ran, "code")}, note, ran)


def mark_submission(entry: Path, course: Path, limits: Limits) -> Result:
    blank = chapters.read_notebook(course / "release" / NOTEBOOK)
    try:
        notebook = submissions.arrange(submissions.find_work(entry, blank), blank)
        return autograde(notebook, course, limits)
    except (Unmarkable, OverLimit) as reason:
        return Result(note=str(reason))


def require_full_marks_for_solution(course: Path, limits: Limits) -> None:
    """Otherwise a slow machine or a missing package would pass for a weak class."""
    solution = chapters.read_notebook(course / "source" / NOTEBOOK)
    available = sources.marks_available(solution, "code")
    checks = sources.marked_cells(solution, "code")
    solution.cells = [cell for cell in solution.cells if cell not in checks]  # marking adds them
    write_notebook(solution, course / "solution.ipynb")
    result = mark_submission(course / "solution.ipynb", course, limits)
    (course / "solution.ipynb").unlink()
    if lost := [name for name in available if result.marks.get(name) != available[name]]:
        raise SystemExit(
            f"Nothing was marked, as the solution itself fails here on {', '.join(lost)}. "
            f"{result.note or 'Run the solution notebook to see why'}."
        )


def write_marks(results: dict[Path, Result], blank: NotebookNode, path: Path) -> None:
    """The written questions get empty columns, for a person to fill in."""
    automatic, written = (sources.marks_available(blank, kind) for kind in ("code", "markdown"))
    columns = {**automatic, "automatic total": sum(automatic.values()), **written}
    rows = [["student", *(f"{name} ({most})" for name, most in columns.items()), "note"]]
    for entry, result in results.items():
        marks = [result.marks.get(name, 0) for name in automatic]
        numbers = [f"{mark:g}" for mark in [*marks, sum(marks)]]
        name = as_text(submissions.student_name(entry))
        rows.append([name, *numbers, *[""] * len(written), result.note])
    write_rows(rows, path)


def mark_folder(script: Path, folder: Path, out: Path, limits: Limits) -> None:
    """Write `out/marks.csv`, and each notebook as it ran."""
    if (table := out / "marks.csv").exists():  # it may hold marks that were typed in
        raise SystemExit(f"{table} already exists. Choose another folder with --out.")
    entries = [one for one in visible_entries(folder) if one != out] if folder.is_dir() else []
    if not entries or out == folder:
        raise SystemExit(f"{folder} must be a folder of submissions, and --out a different one.")
    if practice_chosen():
        print("VISLIB_PRACTICE is set, so the marks for accuracy mean nothing.", file=sys.stderr)
    out.mkdir(parents=True, exist_ok=True)
    results = {}
    with TemporaryDirectory() as scratch:
        blank = make_course(script, course := Path(scratch))
        to_run = chapters.code_cells(submissions.arrange([], blank))  # so no experiment's data
        fetch_data("\n".join(cell.source for cell in to_run))
        print("Trying the solution first ...", file=sys.stderr)
        require_full_marks_for_solution(course, limits)
        for entry in entries:
            result = mark_submission(entry, course, limits)
            results[entry] = Result(result.marks, result.note)
            if result.notebook:
                write_notebook(result.notebook, out / f"{entry.name.removesuffix('.ipynb')}.ipynb")
            print(f"{entry.name}: {sum(result.marks.values()):g} {result.note}", file=sys.stderr)
    write_marks(results, blank, table)
    print(f"Wrote {table}")
