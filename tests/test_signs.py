"""Signs, letters, forms, turned pages and clutter: the number read must be the one written."""

import numpy as np
import pytest
import skimage.data
from PIL import Image

from benchmarks.digit_pages import PAGES, count_errors, random_sums, random_text
from vislib.cli import main
from vislib.digits import read_digits
from vislib.digits.blobs import Blob, quarter_turned
from vislib.digits.pages import Page, compose_page
from vislib.practice import draw_sky

WRITTEN = {
    "3.14": "3.14", "3/4": "3/4", "12/05/2026": "12/05/2026", "$50": "?50", "-7,25": "-7,25",
    "(2+3)×4=20": "(2+3)×4=20", "48 96": "48 96", "A47": "?47", "555-0384": "555-0384",
}  # fmt: skip


@pytest.mark.parametrize("text", WRITTEN)
def test_signs_and_spaces_are_kept_and_other_marks_are_not_digits(text):
    read = [read_digits(compose_page(text, seed=seed)).text for seed in range(5)]
    assert read.count(WRITTEN[text]) >= 4, read


@pytest.mark.parametrize("name", ["shadow", "ruled", "sloping up", "white on black", "large"])
def test_sums_on_other_kinds_of_page(name):
    texts = [random_sums(3, seed) for seed in range(4)]
    read = [
        read_digits(compose_page(text, PAGES[name], seed)).text for seed, text in enumerate(texts)
    ]
    truth = "".join(one if one in "0123456789.,-+×/()= \n" else "?" for one in "".join(texts))
    assert count_errors("".join(read), truth, signs=True) <= 0.07 * len(truth)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("text", ["4072", "1181  "])
def test_the_ticks_of_a_comb_are_not_ones(text, seed):
    page = Page(rules="comb", rule_colour=(25, 25, 25), ink=(25, 25, 25), slope=seed - 2)
    assert read_digits(compose_page(text, page, seed)).text == text.strip()


@pytest.mark.parametrize("turns", [1, 2, 3])
@pytest.mark.parametrize("name", ["clean", "ruled", "desk"])
def test_a_turned_page_gives_the_same_text_with_its_own_boxes(name, turns):
    page = compose_page("3.1415\n92-65", PAGES[name])
    upright, turned = read_digits(page), read_digits(page.rotate(90 * turns, expand=True))
    assert turned.text == upright.text == "3.1415\n92-65"
    for ours, theirs in zip(upright.digits, turned.digits, strict=True):
        (mask := Image.new("1", page.size)).paste(1, ours.box)
        assert theirs.box == pytest.approx(mask.rotate(90 * turns, expand=True).getbbox(), abs=4)


@pytest.mark.parametrize("seed", range(35, 40))
def test_runs_of_touching_digits_do_not_turn_a_page_over(seed):
    text = random_text(2, 8, seed)
    assert count_errors(read_digits(compose_page(text, Page(spacing=-0.1), seed)).text, text) <= 6


def test_four_quarter_turns_bring_a_blob_home():
    blob = Blob(3, 8, np.arange(6, dtype=np.uint8).reshape(2, 3))
    home = quarter_turned(quarter_turned(blob, -1), 1)
    assert (home.left, home.top, home.ink.tolist()) == (3, 8, blob.ink.tolist())


@pytest.mark.parametrize(("large", "small"), [("4072", "5836"), ("27", "583604927465")])
def test_lines_of_very_different_sizes(large, small):
    photo = Image.new("RGB", (900, 400), Page().paper)
    photo.paste(compose_page(large, Page(height=120, pen=0.04, margin=0.3, noise=0)), (20, 20))
    photo.paste(compose_page(small, Page(height=36, pen=0.1, margin=0.3, noise=0)), (20, 250))
    assert read_digits(photo).text == f"{large}\n{small}"


@pytest.mark.parametrize(
    "name", ["grass", "gravel", "brick", "chelsea", "coffee", "rocket", "rain"]
)
def test_a_photo_of_something_else_has_no_writing(name):
    if name == "rain":
        photo = draw_sky("rain", np.random.default_rng(0))
    else:
        photo = Image.fromarray(getattr(skimage.data, name)())
    assert read_digits(photo).text == ""


def test_the_drawing_replaces_no_file(tmp_path, capsys):
    compose_page("12").save(tmp_path / "page.png")
    (other := tmp_path / "other.jpg").write_bytes(b"mine")
    assert main(["digits", str(tmp_path / "page.png"), "--annotate", str(other)]) == 1
    assert other.read_bytes() == b"mine" and "already exists" in capsys.readouterr().err
