"""The committed notebooks are what their scripts say, were really run, and show what they claim."""

import ast
import re

import nbformat
import pytest

from course import fails_with
from course.results import recorded
from tooling import chapters
from tooling.chapters import code_cells, tags

NUMBERED = [script for script in chapters.find_chapters() if chapters.label(script).isdigit()]
every_chapter = pytest.mark.parametrize(
    "script", chapters.find_chapters(), ids=lambda path: path.stem
)


def stored(script):
    return chapters.read_notebook(script.with_suffix(".ipynb"))


def printed(script):
    outputs = [output for cell in code_cells(stored(script)) for output in cell.outputs]
    return "".join(output.get("text", "") for output in outputs)


def has_figure(cell):
    return any("image/png" in output.get("data", {}) for output in cell.outputs)


def has_slider(cell):
    return any("<img" in output.get("data", {}).get("text/html", "") for output in cell.outputs)


def prose(script):
    cells = chapters.read_script(script).cells
    text = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    return " ".join(re.sub(r"(?s)```.*?```|`.*?`", "", text).split())


@every_chapter
def test_notebook_and_script_agree(script):
    def essence(notebook):
        return [(cell.cell_type, cell.source, dict(cell.metadata)) for cell in notebook.cells]

    assert essence(stored(script)) == essence(chapters.read_script(script)), "run tasks.py store"


@every_chapter
def test_the_outputs_come_from_one_clean_run_of_this_code(script):
    notebook = stored(script)
    assert notebook.metadata.executed_code == chapters.fingerprint(notebook), "run tasks.py store"
    cells = code_cells(notebook)
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    for output in (output for cell in cells for output in cell.outputs):
        assert output.output_type != "error" and output.get("name") != "stderr", output
    assert "Not checked" not in printed(script)
    assert chapters.differing_claims(notebook) == []
    assert not re.search(r"/(home|root|tmp|work|Users)/", printed(script))


@every_chapter
def test_every_claim_was_checked_when_the_chapter_ran(script):
    for cell in code_cells(stored(script)):
        text = "".join(output.get("text", "") for output in cell.outputs)
        for node in ast.walk(ast.parse(cell.source)):
            if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "claim":
                assert f"Checked: {getattr(node.args[0], 'value', '')}" in text
                assert "varies" in chapters.tags(cell)  # on a small budget it prints otherwise


@every_chapter
def test_no_picture_from_a_data_set_is_stored(script):
    uses_data = re.search(
        r"vislib\.(datasets|downloads|folders)", script.read_text(encoding="utf-8")
    )
    for cell in code_cells(stored(script)):
        if "data-picture" in tags(cell):
            assert [output.get("text") for output in cell.outputs] == [chapters.PICTURE_NOTICE]
        elif uses_data and (has_figure(cell) or has_slider(cell)):
            assert "own-picture" in tags(cell), f"Whose picture is this?\n{cell.source}"


@every_chapter
def test_a_data_picture_is_stored_as_a_record_of_hashes_and_titles(script):
    notebook = stored(script)
    records = notebook.metadata.get(chapters.RECORDS, {})
    assert set(records) == set(map(chapters.record_key, chapters.picture_cells(notebook)))
    for record in records.values():
        assert set(record) == {"data", "pictures", "titles", "columns"}
        assert len(record.pictures) == len(record.titles)
        assert all(re.fullmatch(r"(\w+/[^/]+ )?[0-9a-f]{16}", one) for one in record.pictures)


@every_chapter
def test_figures_have_alt_text(script):
    for cell in code_cells(stored(script)):
        if has_figure(cell) or "data-picture" in tags(cell):
            assert len(cell.metadata.get("alt", "")) > 20, cell.source


@every_chapter
def test_the_first_cell_is_the_shared_set_up(script):
    address = chapters.read_settings()["repository"]["url"]
    assert code_cells(stored(script))[0].source == chapters.setup_cell(address)


@pytest.mark.parametrize("script", NUMBERED, ids=lambda path: path.stem)
def test_bold_terms_are_in_the_glossary_and_links_in_the_references(script):
    glossary = (chapters.BOOK / "c_glossary.md").read_text(encoding="utf-8").lower().splitlines()
    terms = re.findall(r"\*\*([^*]+)\*\*", prose(script).lower())
    terms = [term for term in terms if not term.endswith(".")]  # a sentence is not a term
    known = {entry + plural for entry in glossary for plural in ("", "s", "es")}
    assert terms and [term for term in terms if term not in known] == []
    references = (chapters.BOOK / "f_references.md").read_text(encoding="utf-8")
    assert [
        url for url in re.findall(r"\(https.*?\)", prose(script)) if url not in references
    ] == []


def test_an_expected_error_is_printed_and_a_missing_or_other_one_is_not_hidden(capsys):
    with fails_with(KeyError):
        {}["cat"]
    assert capsys.readouterr().out == "KeyError: 'cat'\n"
    with pytest.raises(AssertionError, match="there was none"), fails_with(KeyError):
        pass
    with pytest.raises(IndexError), fails_with(KeyError):
        [][0]


@pytest.mark.parametrize(
    ("chapter", "text"),
    [
        ("1", "The model says: cat"),
        ("3", "24 coins"),
        ("5", "with label 8: ship"),
        ("5", "values from 0.0588 to 0.8039"),
        ("5", "0.4914, 0.4822, 0.4465"),
        ("5", "0.2470, 0.2435, 0.2616"),
        ("6", "0.0900, 0.2447, 0.6652"),
        ("7", "3,146,752"),
    ],
)
def test_values_that_readers_can_check_elsewhere(chapter, text):
    assert text in printed(*chapters.find_chapters([chapter]))


@pytest.mark.parametrize(
    ("chapter", "label", "least"),
    [
        ("7", "mean", 83.3),
        ("8", "linear", 90),
        ("8", "CNN", 99),
        ("10", "three convolutions", 75),
        ("10", "seven convolutions", 82),
        ("11", "test accuracy", 86),
        ("13", "test accuracy", 89.5),  # one seed; the next test holds the mean to 90
        ("14", "all folds", 95),
        ("15", "fine-tuned", 96),
    ],
)
def test_stored_scores_reach_their_targets(chapter, label, least):
    score = re.search(rf"(?m)^{label}: ([\d.]+)%", printed(*chapters.find_chapters([chapter])))
    assert float(score[1]) >= least


@pytest.mark.parametrize(("name", "target"), [("90", 90), ("90-float32", 90), ("94", 94)])
def test_the_fast_recipes_reach_their_targets_as_a_mean_of_three_seeds(name, target):
    scores = [run["test_accuracy"] for run in recorded(f"cifar10-{name}")["runs"]]
    assert len(scores) == 3 and 100 * sum(scores) / 3 >= target


def test_a_run_is_reused_for_new_prose_but_not_for_new_code(tmp_path):
    [original] = chapters.find_chapters(["2"])
    text, script = original.read_text(encoding="utf-8"), tmp_path / original.name
    script.write_text(text.replace("The simplest edits", "The easiest edits"), encoding="utf-8")
    reused = chapters.with_outputs(script, original.with_suffix(".ipynb"))
    assert any(map(has_figure, code_cells(reused))) and "The easiest edits" in str(reused)
    script.write_text(text.replace("factor = 1.8", "factor = 1.9"), encoding="utf-8")
    assert chapters.with_outputs(script, original.with_suffix(".ipynb")) is None


def test_a_notebook_that_a_reader_has_added_to_is_not_merged_with_its_script(tmp_path):
    [script] = chapters.find_chapters(["2"])
    notebook = stored(script)
    notebook.cells.insert(3, nbformat.v4.new_code_cell("cat.size"))
    nbformat.write(notebook, tmp_path / "mine.ipynb")
    assert chapters.with_outputs(script, tmp_path / "mine.ipynb") is None
