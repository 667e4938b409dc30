"""Readers save a chapter under another name, run it, and then go back to cells in any order."""

import pytest

from tooling import chapters
from tooling.rehearse import code_of, run_cells

REMEMBER = "_finished = {name: value for name, value in globals().items() if name[0] != '_'}"


@pytest.fixture
def subfolder(tmp_path):
    """A folder of the reader's own, two levels inside a copy of the book."""
    (folder := tmp_path / "book" / "mine" / "week 1").mkdir(parents=True)
    (tmp_path / "book" / "course").symlink_to(chapters.BOOK / "course")
    return folder


@pytest.mark.parametrize("script", chapters.find_chapters(), ids=lambda path: path.stem)
def test_a_copy_in_a_subfolder_runs_and_any_cell_runs_again(script, subfolder):
    cells = code_of(script)
    # Each starts from the names as the chapter left them, so that no cell mends them for the next.
    again = [f"globals().update(_finished)\n{cell}" for cell in reversed(cells)]
    run_cells([*cells, REMEMBER, *again], subfolder)
