"""An edition of the book for students: its pages and its files, without the solutions."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path

import nbformat
from nbformat import NotebookNode

from tooling import chapters
from vislib.files import files_under

# A folded solution or answer, in Markdown or in a script's comments. Hints stay.
FOLDED = re.compile(
    r"(?ms)^[# ]*<details[^>]*>\s*<summary>(?:Solution|Answer).*?</details>\n?(?:#?\n)?"
)
# Listed, and not found, since a lecturer's copy may also hold marks and students' work.
FILES = [
    ".python-version", "LICENSE", "README.md", "_config.yml", "_toc.yml", "pyproject.toml",
    "requirements.txt", "tasks.py", "assignments/__init__.py", "assignments/checking.py",
]  # fmt: skip
FOLDERS = ["benchmarks", "docs", "tooling", "vislib"]


def hide_solutions(notebook: NotebookNode) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = FOLDED.sub("", cell.source)
        elif "setup" in chapters.tags(cell):
            cell.source = chapters.setup_cell("")  # never the git address, which has the solutions


def without_solutions(path: Path) -> bytes:
    """One file of the book, as students get it."""
    if path.parent != chapters.BOOK:
        return path.read_bytes()
    if path.suffix == ".ipynb":
        hide_solutions(notebook := chapters.read_notebook(path))
        return nbformat.writes(notebook).encode()
    return FOLDED.sub("", path.read_text(encoding="utf-8")).encode()


def students_files() -> Iterator[Path]:
    yield from (chapters.ROOT / name for name in FILES)
    yield from chapters.BOOK.glob("*.md")
    for script in chapters.find_chapters():
        yield from (script.with_suffix(".ipynb"), script)
    inside_book = [path for path in chapters.BOOK.glob("[a-z_]*/") if path.name != "runs"]
    for folder in [*(chapters.ROOT / name for name in FOLDERS), *inside_book]:
        yield from files_under(folder)


def write_zip(path: Path) -> None:
    from course.checks.solutions import PACKED, pack_solutions

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        # The exercises' checks compare an answer with the solution, so they need it in some form.
        archive.writestr(PACKED.relative_to(chapters.ROOT).as_posix(), pack_solutions())
        for file in students_files():
            archive.writestr(file.relative_to(chapters.ROOT).as_posix(), without_solutions(file))
