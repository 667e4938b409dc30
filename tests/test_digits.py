"""The digit reader, on pages whose text is known."""

import json
from dataclasses import replace

import numpy as np
import pytest
import skimage.data
from PIL import Image, ImageOps

from benchmarks.digit_pages import PAGES, count_errors, mnist_hand, random_text, score
from vislib import VislibError
from vislib.cli import main
from vislib.datasets import load_mnist
from vislib.digits import read_digits
from vislib.digits.blobs import cropped
from vislib.digits.centring import centre_digit
from vislib.digits.network import WEIGHTS
from vislib.digits.pages import Page, compose_page
from vislib.pen import draw_digit, draw_strokes

TEXT = "01234\n56789"


@pytest.fixture
def read_both_ways(tmp_path, capsys):
    """The text that the library reads in a picture, which the command must print for its file."""

    def read(picture):
        picture.save(tmp_path / "page.bmp")
        assert main(["digits", str(tmp_path / "page.bmp")]) == 0
        text = read_digits(picture).text
        assert capsys.readouterr().out.strip() == text
        return text

    return read


@pytest.mark.parametrize("name", PAGES)
def test_every_kind_of_page_is_read_in_order(read_both_ways, name):
    texts = [random_text(3, 7, seed) for seed in range(3)]
    read = [
        read_both_ways(compose_page(text, PAGES[name], seed)) for seed, text in enumerate(texts)
    ]
    assert [text.count("\n") for text in read] == [2, 2, 2]
    assert sum(map(count_errors, read, texts)) <= (3 if name == "touching" else 1)


def test_real_handwriting_on_every_kind_of_page(real_data):
    hand, text = mnist_hand(load_mnist().validation), random_text(2, 8, seed=0)
    pages = [compose_page(text, page, seed, hand) for seed, page in enumerate(PAGES.values())]
    assert score([(read_digits(page).text, text) for page in pages])["pooled"] >= 0.95


@pytest.mark.parametrize("name", PAGES)
def test_a_blank_page_has_no_digits(name):
    for seed in range(3):
        assert read_digits(compose_page("", replace(PAGES[name], margin=2), seed)).lines == []


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (5000, 2), (28, 28)])
@pytest.mark.parametrize("colour", ["white", "black"])
def test_flat_pictures_of_any_shape_have_no_digits(size, colour):
    assert read_digits(Image.new("RGB", size, colour)).text == ""


@pytest.mark.parametrize(
    ("digit", "strokes"),
    [
        ("5", "22 25|25 54 86 68 19|40 90"),  # the bar is lifted off
        ("4", "20 13 06|06 56|80 89"),  # the two strokes do not meet
        ("7", "00 90|90 39|25 95"),
        ("1", "13 50|50 59|19 99"),
    ],
)
def test_awkward_forms_are_one_digit_each(read_both_ways, digit, strokes):
    def hand(number, random, height):
        awkward = str(number) == digit
        return (
            draw_strokes(strokes, random, height, 0.06)
            if awkward
            else draw_digit(number, random, height, 0.06)
        )

    text = f"2{digit}8{digit}0{digit}"
    assert read_both_ways(compose_page(text, hand=hand)) == text


@pytest.mark.parametrize("digit", "0123456789")
def test_one_digit_filling_the_frame_or_28_pixels(read_both_ways, digit):
    for pen in (0.02, 0.07, 0.17):
        assert read_both_ways(compose_page(digit, Page(height=400, pen=pen, margin=0.03))) == digit
    tiny = Image.fromarray(
        centre_digit(cropped(draw_digit(int(digit), np.random.default_rng(0))).ink)
    )
    assert read_both_ways(tiny) == read_both_ways(ImageOps.invert(tiny)) == digit


def test_a_thin_ballpoint_at_twelve_megapixels(read_both_ways):
    page = Page(height=130, pen=0.025, blur=0.006, noise=0)
    photo = Image.new("RGB", (4000, 3000), page.paper)
    photo.paste(compose_page(TEXT, page), (1500, 900))
    assert read_both_ways(photo) == TEXT


@pytest.mark.parametrize("desk", ["gravel", "brick", "grass", "chelsea"])
def test_a_patterned_desk_is_not_read_and_boxes_stay_in_place(desk):
    photo = Image.fromarray(getattr(skimage.data, desk)()).convert("RGB").resize((1000, 800))
    page = compose_page(TEXT, Page(margin=2))
    photo.paste(page, (200, 150))
    reading = read_digits(photo)
    assert reading.text == TEXT
    alone = np.add([digit.box for digit in read_digits(page).digits], (200, 150, 200, 150))
    np.testing.assert_allclose([digit.box for digit in reading.digits], alone, atol=3)


def test_a_blackboard_on_a_white_wall():
    board = compose_page(TEXT, replace(PAGES["white on black"], margin=2))
    assert read_digits(ImageOps.expand(board, 60, "white")).text == TEXT


def test_writing_in_a_hard_shadow_is_not_taken_for_the_desk():
    text = random_text(8, 16, seed=0)
    pixels = np.array(compose_page(text, Page(height=30, rules="squared")))
    pixels[:, 200:] //= 2
    assert count_errors(read_digits(Image.fromarray(pixels)).text, text) <= 3


def test_a_thousand_digits():
    text = random_text(25, 40, seed=0)
    assert count_errors(read_digits(compose_page(text, Page(height=30))).text, text) <= 10


def test_too_many_marks_are_refused():
    dots = np.tile(np.pad(np.zeros((5, 5), np.uint8), 4, constant_values=255), (110, 110))
    with pytest.raises(VislibError, match="10,000 marks"):
        read_digits(Image.fromarray(dots))


@pytest.mark.parametrize("seed", range(5))
def test_centring_keeps_the_shape_and_balances_the_ink(seed):
    random = np.random.default_rng(seed)
    ink = cropped(draw_digit(random.integers(10), random, random.integers(15, 300), 0.12)).ink
    centred = centre_digit(ink)
    assert cropped(centred).ink.shape == pytest.approx(
        np.multiply(ink.shape, 20 / max(ink.shape)), abs=2
    )
    balance = (np.indices((28, 28)) * centred).sum(axis=(1, 2)) / centred.sum()
    assert balance == pytest.approx([14, 14], abs=0.6)


def turned_with_a_tag(page, path):
    exif = Image.Exif()
    exif[274] = 6
    page.rotate(90, expand=True).save(path, "JPEG", exif=exif)


def strokes_on_nothing(page, path):
    black = Image.new("RGBA", page.size)
    black.putalpha(page.convert("L").point(lambda value: 255 * (value < 128)))
    black.save(path, "PNG")


@pytest.mark.parametrize(
    "save",
    [
        turned_with_a_tag,
        strokes_on_nothing,
        lambda page, path: page.save(path, "HEIF"),
        lambda page, path: page.save(path, "GIF"),
        lambda page, path: page.convert("CMYK").save(path, "JPEG"),
        lambda page, path: page.convert("1", dither=Image.Dither.NONE).save(path, "TIFF"),
        lambda page, path: Image.fromarray(np.array(page.convert("L"), "u2") * 257).save(
            path, "PNG"
        ),
    ],
)
def test_a_file_however_saved_gives_the_same_digits_and_boxes(tmp_path, save):
    page = compose_page(TEXT)
    save(page, tmp_path / "数字 é.jpg")
    reading = read_digits(tmp_path / "数字 é.jpg")
    assert reading.text == TEXT
    boxes = [[digit.box for digit in one.digits] for one in (reading, read_digits(page))]
    np.testing.assert_allclose(*boxes, atol=3)


def test_the_command_prints_lines_or_json_and_annotates(tmp_path, capsys):
    ink = cropped(draw_digit(3, np.random.default_rng(0), height=300)).ink
    photo = Image.new("RGB", (3600, 2400), "white")
    for corner in [(500, 700), (500, 1500)]:
        photo.paste("black", corner, Image.fromarray(ink))
    photo.save(tmp_path / "photo.jpg")

    assert main(["digits", str(tmp_path / "photo.jpg")]) == 0
    assert capsys.readouterr().out == "3\n3\n"
    assert (
        main(
            [
                "digits",
                str(tmp_path / "photo.jpg"),
                "--json",
                "--annotate",
                str(tmp_path / "out.png"),
            ]
        )
        == 0
    )
    result = json.loads(capsys.readouterr().out)
    [[first], _] = result["lines"]
    assert (result["text"], first["label"]) == ("3\n3", "3") and 0.8 < first["confidence"] <= 1
    assert first["box"] == pytest.approx([500, 700, 500 + ink.shape[1], 700 + ink.shape[0]], abs=6)
    assert Image.open(tmp_path / "out.png").getpixel((first["box"][0], 850)) == (0, 114, 178)


def test_the_command_says_when_there_is_nothing_and_spares_the_photo(tmp_path, capsys):
    path = tmp_path / "blank.png"
    compose_page("").save(path)
    before = path.read_bytes()
    assert main(["digits", str(path)]) == 0
    assert capsys.readouterr() == ("", f"No digits found in {path}\n")
    assert main(["digits", str(path), "--annotate", str(path)]) == 1
    assert path.read_bytes() == before
    path.write_bytes(before[:100])
    assert main(["digits", str(path)]) == 1
    assert capsys.readouterr().err.count("blank.png") == 2


def test_the_shipped_weights_are_small():
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 1_000_000


def test_the_score_is_one_minus_edit_distance_over_length():
    assert [count_errors(read, "12/34") for read in ["1234", "134", "12534", "2134", ""]] == [
        0,
        1,
        1,
        2,
        4,
    ]
    assert score([("1", "1"), ("129", "1234")]) == {"mean": 0.75, "pooled": 0.6, "digits": 5}
