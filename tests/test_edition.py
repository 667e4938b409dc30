"""The edition for students has no solutions, and its zip is a book that works."""

import os
import re
import subprocess
import sys
import zipfile

import pytest

from tooling import build, chapters
from tooling.teaching import edition

SOLUTION = re.compile(r"<summary>(Solution|Answer)")
ADDRESS = "https://example.org/with-solutions"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("edition")
    edition.write_zip(folder / "book.zip")
    with zipfile.ZipFile(folder / "book.zip") as archive:
        archive.extractall(folder / "book")
    return folder / "book"


def assert_hints_but_no_solutions(folder):
    pages = [path for path in folder.iterdir() if path.is_file()]
    assert len(pages) > len(chapters.find_chapters())
    for page in pages:
        text, original = (path.read_text("utf-8") for path in (page, chapters.BOOK / page.name))
        assert not SOLUTION.search(text), page.name
        assert text.count("<summary>Hint") == original.count("<summary>Hint"), page.name
        assert text.count("<details") == text.count("</details>"), page.name


def test_the_pages_have_no_solutions_and_no_link_to_them(tmp_path, monkeypatch):
    settings = chapters.read_settings() | {"repository": {"url": ADDRESS}}
    monkeypatch.setattr(chapters, "read_settings", lambda: settings)
    monkeypatch.setattr(build, "substitutions", dict)  # these two are slow, and tested elsewhere
    monkeypatch.setattr(build, "add_pictures", lambda *_, **__: None)
    build.stage(tmp_path / "source", use_runs=False, solutions=False)
    assert_hints_but_no_solutions(tmp_path / "source/book")
    assert ADDRESS not in (tmp_path / "source/_config.yml").read_text(encoding="utf-8")


def test_the_zip_has_no_solutions(unpacked):
    assert_hints_but_no_solutions(unpacked / "book")
    assert sorted(path.name for path in unpacked.glob("assignments/*")) == [
        "__init__.py",
        "checking.py",
    ]
    assert not (unpacked / "tests").exists()


def test_no_term_of_the_glossary_is_defined_only_in_a_solution():
    """Otherwise the students' edition would lack it, and fail to build."""
    glossary = (chapters.BOOK / "c_glossary.md").read_text(encoding="utf-8").lower()
    terms = {term for line in re.findall(r"(?m)^\w.*", glossary) for term in line.split(", ")}

    def bold_terms(script):
        prose = " ".join(script.replace("\n#", " ").lower().split())
        return terms & set(re.findall(r"\*\*(\w[^*]*)\*\*", prose))

    scripts = [path.read_text(encoding="utf-8") for path in chapters.find_chapters()]
    assert "amdahl's law" in set().union(*map(bold_terms, scripts))
    for script in scripts:
        assert bold_terms(edition.FOLDED.sub("", script)) == bold_terms(script)


def test_an_exercise_can_be_checked_from_the_zip(unpacked, tmp_path):
    code = f"""{chapters.setup_cell("")}
import assignments.checking, course
print(course.__file__, assignments.checking.__file__)
def output_size(side, kernel_size, padding, stride):
    return len(range(0, side + 2 * padding - kernel_size + 1, stride))
course.check(output_size)"""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    command = [sys.executable, "-c", code]
    printed = subprocess.check_output(command, cwd=unpacked / "book", env=environment, text=True)
    assert printed.count(str(unpacked.resolve())) == 2 and "Correct" in printed
