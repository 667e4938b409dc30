"""The marking command, on a tiny assignment and on what students really hand in."""

import csv
import json
import zipfile

import psutil
import pytest

from tooling import chapters
from tooling.teaching import handouts, marking, sources, submissions
from tooling.teaching.limits import Limits

SOURCE = """\
# %% [markdown]
# # Assignment 9: Sums

# %% tags=["setup"]

# %%
TWO = 2

# %%
def double(number):
    # BEGIN SOLUTION
    return TWO * number
    # END SOLUTION

# %% name="double" marks=2
assert double(2) == 4
# BEGIN HIDDEN TESTS
assert double(5) == 10
# END HIDDEN TESTS

# %%
def halve(number):
    # BEGIN SOLUTION
    return number / TWO
    # END SOLUTION

# %% name="halve" marks=3
assert halve(3) == 1.5

# %%
# Experiment: far too slow for marking.
import time
time.sleep(1000)

# %% [markdown]
# ### Question A: why halve? (1 mark)

# %% [markdown] name="why" marks=1
# - 1 mark: to share.
"""
DOUBLE, HALVE = "def double(number): return 2 * number", "def halve(number): return number / 2"
LIMITS = Limits(cell_seconds=5, seconds=300, gigabytes=4)


def notebook_of(*cells):
    """As Colab saves it: an old format, its own metadata, and none of nbgrader's."""
    metadata = {"colab": {"provenance": []}, "kernelspec": {"name": "not-installed-here"}}
    cells = [
        {"cell_type": "code", "source": source.splitlines(True), "metadata": {"id": "same"}}
        for source in cells
    ]
    return json.dumps({"nbformat": 4, "nbformat_minor": 0, "metadata": metadata, "cells": cells})


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    (path := tmp_path_factory.mktemp("sources") / "9_sums.py").write_text(SOURCE)
    return path


@pytest.fixture(scope="module")
def course(script, tmp_path_factory):
    handouts.make_course(script, folder := tmp_path_factory.mktemp("course"))
    return folder


@pytest.fixture(scope="module")
def blank(course):
    return chapters.read_notebook(course / "release" / handouts.NOTEBOOK)


@pytest.fixture(scope="module")
def marked(script, blank, tmp_path_factory):
    """The folder of results for a whole class."""
    folder, out = tmp_path_factory.mktemp("class"), tmp_path_factory.mktemp("marked")
    untidy = [
        "from google.colab import drive",
        *(cell.source for cell in chapters.code_cells(blank) if "assert" not in cell.source),
        "TWO = 3\nname = input()",
        "exit()",
        "def halve(number): return number / TWO",
        "def double(number):\n    import warnings\n    warnings.warn('untidy')\n    return 2 * number",  # noqa: E501
        "this is not Python",
    ]
    files = {
        "007.ipynb": notebook_of("import os\nos._exit(1)", DOUBLE, HALVE),
        "=hangs.ipynb": notebook_of("def double(number):\n    while True: print(number)", HALVE),
        "Copy of 作业 (1).ipynb.txt": "\ufeff" + notebook_of(*untidy),
        "essay.pdf": "%PDF-1.7",
        "squares.ipynb": notebook_of("def double(number): return number**2", HALVE),
        ".DS_Store": "",
    }
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    marking.mark_folder(script, folder, out, LIMITS)
    return out


def test_each_student_gets_a_row_and_loses_only_their_own_marks(marked):
    assert (marked / "marks.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    with (marked / "marks.csv").open(encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file)) == [
            ["student", "double (2)", "halve (3)", "automatic total (5)", "why (1)", "note"],
            ["'007", "0", "0", "0", "", "crashed Python"],
            ["'=hangs", "0", "3", "3", "", "cells stopped after 5 s: 1"],
            ["Copy of 作业 (1)", "2", "3", "5", "", ""],
            ["essay.pdf", "0", "0", "0", "", "not a notebook"],
            ["squares", "0", "3", "3", "", ""],
        ]


def test_the_kept_notebook_shows_the_hidden_test_that_failed(marked):
    check, _ = sources.marked_cells(chapters.read_notebook(marked / "squares.ipynb"), "code")
    assert "double(5)" in check.source and check.outputs[-1].ename == "AssertionError"


def test_marks_are_never_overwritten(script, marked, tmp_path):
    with pytest.raises(SystemExit, match="already exists"):
        marking.mark_folder(script, tmp_path, marked, LIMITS)


@pytest.mark.parametrize("name", ["", "missing"])
def test_a_folder_with_nothing_to_mark_is_refused(script, tmp_path, name):
    with pytest.raises(SystemExit, match="must be a folder of submissions"):
        marking.mark_folder(script, tmp_path / name, tmp_path / "out", LIMITS)


def test_only_the_data_that_marking_uses_is_fetched(tmp_path, monkeypatch):
    source = SOURCE.replace("TWO = 2", "load_mnist()").replace("import time", "weather_folder()")
    (script := tmp_path / "9_sums.py").write_text(source)
    fetched = []
    downloads = {name: lambda _, name=name: fetched.append(name) for name in ("mnist", "weather")}
    monkeypatch.setattr("vislib.downloads.DOWNLOADS", downloads)
    monkeypatch.delenv("VISLIB_PRACTICE", raising=False)
    monkeypatch.setattr(marking, "autograde", lambda *_: marking.Result())
    with pytest.raises(SystemExit, match="solution itself fails"):
        marking.mark_folder(script, tmp_path, tmp_path / "out", LIMITS)
    assert fetched == ["mnist"]


def test_nobody_is_marked_where_the_solution_fails(course):
    with pytest.raises(SystemExit, match="solution itself fails.*stopped after 0 s"):
        marking.require_full_marks_for_solution(course, Limits(5, seconds=0, gigabytes=4))


def test_a_greedy_submission_is_stopped_and_leaves_no_process(course, tmp_path):
    greedy = f"""\
import os, pathlib, time
pathlib.Path({str(tmp_path / "process")!r}).write_text(str(os.getpid()))
hoard = b"x" * 900_000_000
time.sleep(1000)"""
    (path := tmp_path / "greedy.ipynb").write_text(notebook_of(DOUBLE, greedy))
    result = marking.mark_submission(path, course, Limits(100, 300, gigabytes=0.8))
    assert result == marking.Result(note="stopped for using over 0.8 GB of memory")
    number = int((tmp_path / "process").read_text())
    for kernel in [one for one in psutil.process_iter() if one.pid == number]:
        ended, _ = psutil.wait_procs([kernel], timeout=2)
        assert ended or kernel.status() == psutil.STATUS_ZOMBIE


RIGHT, OTHER = notebook_of(DOUBLE, HALVE), notebook_of("def other(): pass")
EARLIER = notebook_of(DOUBLE)


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize(
    ("files", "problem"),
    [
        ({"work/mine.ipynb": RIGHT, "work/.ipynb_checkpoints/mine.ipynb": EARLIER}, None),
        ({"mine.IPYNB": RIGHT, "copy.ipynb": RIGHT, "chapter.ipynb": OTHER, "a.png": ""}, None),
        ({"mine.ipynb": RIGHT, "earlier.ipynb": EARLIER}, "2 versions"),
        ({"mine.ipynb": OTHER}, "not this assignment"),
        ({"cut.ipynb": RIGHT[:99], "empty.ipynb": "", "list.ipynb": "[1]"}, "not a notebook"),
        ({"mine.py": DOUBLE}, "not a notebook"),
    ],
)
def test_the_notebook_is_found_in_a_folder_or_a_zip(blank, tmp_path, files, problem, zipped):
    with zipfile.ZipFile(archive := tmp_path / "work.zip", "w") as writer:
        for name, text in files.items():
            writer.writestr(name, text)
        writer.extractall(folder := tmp_path / "work")
    if problem:
        with pytest.raises(submissions.Unmarkable, match=problem):
            submissions.find_work(archive if zipped else folder, blank)
    else:
        cells = submissions.find_work(archive if zipped else folder, blank)
        assert [cell.source for cell in cells] == [DOUBLE, HALVE]


def test_a_new_source_is_all_that_a_new_assignment_needs(script, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "FOLDER", script.parent)
    handouts.write_handouts(["9"], tmp_path)
    handed_out = (tmp_path / "students/9_sums.ipynb").read_text()
    assert "TWO * number" not in handed_out and '"editable": false' not in handed_out
    assert "TWO * number" in (tmp_path / "lecturer/9_sums_solution.ipynb").read_text()
    scheme = (tmp_path / "lecturer/9_sums_marking_scheme.md").read_text()
    assert scheme.index("why halve?") < scheme.index("to share")
    with pytest.raises(SystemExit, match="no assignment 8. Choose from 9_sums"):
        handouts.write_handouts(["8"], tmp_path)
