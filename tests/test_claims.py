"""A claim that fails tells a reader and goes on, but keeps the run out of the stored notebooks."""

import math
import re

import numpy as np
import pytest
import torch

from course import above, below, between, budget, claim, equal, expect_learning
from tooling import chapters, execute
from vislib.training import Epoch

DIFFERS = "This run differs from the text, which says that it is so"


@pytest.fixture
def full_run(monkeypatch):
    monkeypatch.delenv("VISLIB_BUDGET")
    monkeypatch.delenv("VISLIB_PRACTICE", raising=False)


def test_a_readers_run_is_full(full_run):
    assert (budget.epochs(30), budget.seeds(3)) == (30, range(3))


@pytest.mark.parametrize(
    ("holds", "line"),
    [
        (above(0.95, 0.9), "Checked: it is so (0.95 is above 0.9)."),
        (above(2.96, 3), f"{DIFFERS} (2.96 is not above 3)."),
        (above(3, 3), f"{DIFFERS} (3 is not above 3)."),
        (above(0.98999, 0.99), f"{DIFFERS} (0.98999 is not above 0.99)."),
        (below(-1, 0), "Checked: it is so (-1 is below 0)."),
        (below(3, 3), f"{DIFFERS} (3 is not below 3)."),
        (between(2, 1, 3), "Checked: it is so (2 is between 1 and 3)."),
        (between(0, 1, 3), f"{DIFFERS} (0 is not between 1 and 3)."),
        (between(4, 1, 3), f"{DIFFERS} (4 is not between 1 and 3)."),
        (equal("cat", "cat"), "Checked: it is so."),
        (equal("dog", "cat"), f"{DIFFERS} (dog is not cat)."),
        (True, "Checked: it is so."),
        (False, f"{DIFFERS}."),
        (torch.tensor(2) > 1, "Checked: it is so."),
        (np.float32(2) < 1, f"{DIFFERS}."),
        (above(torch.tensor(0.5), np.float32(0.25)), "Checked: it is so (0.5 is above 0.25)."),
        (equal(torch.tensor(2), 3), f"{DIFFERS} (2 is not 3)."),
        (above(math.nan, 0), f"{DIFFERS} (nan is not above 0)."),
        (below(torch.tensor(math.nan), 0), f"{DIFFERS} (nan is not below 0)."),
        (between(math.nan, 0, 1), f"{DIFFERS} (nan is not between 0 and 1)."),
        (equal(math.nan, math.nan), f"{DIFFERS} (nan is not nan)."),
    ],
)
def test_a_claim_prints_its_verdict_with_the_numbers(full_run, capsys, holds, line):
    claim("it is so", holds)
    assert capsys.readouterr().out == f"{line}\n"


def test_the_printed_numbers_always_bear_out_the_verdict():
    random = np.random.default_rng(0)
    for _ in range(300):
        limit = random.normal() * 10.0 ** random.integers(-6, 6)
        value = limit * (1 + random.normal() * 10.0 ** random.integers(-10, 1))
        words = (comparison := above(value, limit)).description.split()
        assert bool(comparison) == (value > limit) == (float(words[0]) > float(words[-1]))
        assert bool(below(value, limit)) == (value < limit)


@pytest.mark.parametrize("setting", [("VISLIB_BUDGET", "small"), ("VISLIB_PRACTICE", "1")])
def test_claims_wait_for_a_full_run_on_the_real_data(full_run, monkeypatch, capsys, setting):
    monkeypatch.setenv(*setting)
    claim("it passes 99%", False)
    assert capsys.readouterr().out.startswith("Not checked")


def history(*losses):
    return [Epoch(number, loss, 0, 0, 0) for number, loss in enumerate(losses, start=1)]


@pytest.mark.parametrize("last", [2.0, 2.1, math.nan])
def test_a_loss_that_does_not_fall_fails_the_tests_but_only_tells_a_reader(
    monkeypatch, capsys, last
):
    expect_learning(history(2.0, 2.5, 1.9))
    with pytest.raises(AssertionError, match="the loss falls"):
        expect_learning(history(2.0, last))
    monkeypatch.delenv("VISLIB_BUDGET")
    expect_learning(history(2.0, last))
    assert re.fullmatch(r"This run differs .* is not below 2\)\.\n", capsys.readouterr().out)


@pytest.fixture
def write_chapter(full_run, monkeypatch, tmp_path):
    """Makes an empty book, and writes chapters of one cell into it."""
    monkeypatch.setattr(execute, "write_setup_cell", lambda script: None)
    monkeypatch.setattr(chapters, "ROOT", tmp_path)
    monkeypatch.setattr(chapters, "BOOK", tmp_path)

    def write(name, code):
        (tmp_path / f"{name}.py").write_text(f"# %%\n{code}\n", encoding="utf-8")
        return tmp_path / f"{name}.ipynb"

    return write


def test_a_run_that_differs_is_echoed_and_kept_but_not_stored(write_chapter, capsys):
    thin = write_chapter("01_thin", f"print('{DIFFERS}.')\nprint('It goes on.')")
    broken = write_chapter("02_broken", "{}['cat']")
    sound = write_chapter("03_sound", "print('Checked: it is so.')")
    execute.run(["1"])
    assert f"In 01_thin:\n{DIFFERS}.\n" in capsys.readouterr().err
    with pytest.raises(SystemExit) as stop:
        execute.store([])
    assert stop.value.code.splitlines()[1:3] == [
        f"01_thin: {DIFFERS}.",
        "02_broken: stopped by an error. KeyError: 'cat'",
    ]
    assert (thin.exists(), broken.exists(), sound.exists()) == (False, False, True)


def test_store_reuses_a_run_unless_the_chapter_is_named_or_changed(write_chapter):
    code = "print(open('word.txt').read())"
    notebook = write_chapter("01_echo", code)

    def stored_when_the_word_is(word, names):
        notebook.with_name("word.txt").write_text(word)
        execute.store(names)
        return chapters.read_notebook(notebook).cells[0].outputs[0].text.strip()

    notebook.with_name("word.txt").write_text("first")
    execute.run([])
    assert stored_when_the_word_is("second", []) == "first"
    assert stored_when_the_word_is("third", ["1"]) == "third"
    write_chapter("01_echo", f"{code}  # changed")
    assert stored_when_the_word_is("fourth", []) == "fourth"


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("1 / 0", "stopped by an error. ZeroDivisionError"),
        ("import os; os._exit(1)", "Python died"),
    ],
)
def test_an_error_in_a_readers_run_names_the_chapter_and_the_cause(write_chapter, code, cause):
    write_chapter("01_broken", code)
    with pytest.raises(SystemExit, match=f"01_broken: {cause}") as stop:
        execute.run([])
    assert "The book was not built" in stop.value.code and "\x1b" not in stop.value.code
