"""The live models give Python's answers, in pages opened from disk with no network."""

import base64
import io
from importlib.resources import files

import numpy as np
import pytest
import skimage.data
import torch
from PIL import ExifTags, Image, ImageOps
from playwright.sync_api import expect

from tooling.live.networks import RUNS
from tooling.live.samples import PHOTOS
from vislib.prediction import classify_pixels, predict
from vislib.runs import load_run

PAGES = {
    "digit": "08_handwritten_digits",
    "photo": "10_cnns_on_cifar10",
    "cover": "16_looking_inside_and_shipping",
}
PHONE = {"viewport": {"width": 375, "height": 700}, "has_touch": True, "is_mobile": True}
DIGITS, CIFAR10 = load_run(RUNS["mnist-cnn"]), load_run(RUNS["cifar10-90"])
CAT = Image.fromarray(skimage.data.chelsea())


class Widget:
    """Reads what a widget shows, once it has finished working."""

    def __init__(self, page):
        self.page, self.root = page, page.locator(".live")
        self.answer, self.pad = page.locator(".live-answer"), page.locator(".live-pad")
        page.emulate_media(reduced_motion="reduce")  # smooth scrolling is slow
        self.root.scroll_into_view_if_needed()
        expect(self.answer).not_to_be_empty()
        self.wait()

    def wait(self):
        expect(self.root).not_to_contain_class("live-busy")

    def control(self, name):
        return self.root.get_by_label(name)

    def click(self, name):
        self.root.get_by_role("button", name=name).click()

    def canvas(self, selector):
        self.wait()
        address = self.root.locator(selector).evaluate("canvas => canvas.toDataURL()")
        picture = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
        return torch.from_numpy(np.array(picture.convert("RGB"))).permute(2, 0, 1)

    def pixels(self):
        return self.canvas(".live-input")

    def probabilities(self):
        self.wait()
        read = "rows => rows.map(row => Number(row.style.getPropertyValue('--share')))"
        return torch.tensor(self.root.locator("li").evaluate_all(read)).float()

    def check_against(self, run, pixels):
        """The chart, and the words that a screen reader is given, must be Python's answer."""
        [expected] = classify_pixels(run, pixels[None, : len(run.preprocessing.mean)])
        torch.testing.assert_close(self.probabilities(), expected, atol=1e-4, rtol=0)
        words = f"says {run.classes[expected.argmax()]} ({expected.max():.0%})"
        expect(self.root.get_by_role("status")).to_contain_text(words)
        return run.classes[expected.argmax()]

    def places(self, stroke):
        self.pad.scroll_into_view_if_needed()
        box = self.pad.bounding_box()
        return [
            {"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]} for x, y in stroke
        ]

    def drag(self, stroke):
        first, *others = self.places(stroke)
        self.page.mouse.move(**first)
        self.page.mouse.down()
        for place in others:
            self.page.mouse.move(**place, steps=4)
        self.page.mouse.up()

    def swipe(self, stroke):
        first, *others = self.places(stroke)
        scrolled, screen = (
            self.page.evaluate("scrollY"),
            self.page.context.new_cdp_session(self.page),
        )
        moves = [("touchMove", [place]) for place in others]
        for kind, points in [("touchStart", [first]), *moves, ("touchEnd", [])]:
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        assert self.page.evaluate("scrollY") == scrolled

    def type(self, *presses):
        for key, count in presses:
            for _ in range(count):
                self.page.keyboard.press(key)

    def choose(self, path):
        with self.page.expect_file_chooser() as chooser:
            self.click("Choose your own")
        chooser.value.set_files(path)
        expect(self.answer).to_contain_text(path.name)

    def drop(self, name, content):
        make = """([name, bytes]) => {
            const data = new DataTransfer();
            data.items.add(new File([Uint8Array.fromBase64(bytes)], name));
            return data;
        }"""
        data = self.page.evaluate_handle(make, [name, base64.b64encode(content).decode()])
        self.root.dispatch_event("drop", {"dataTransfer": data})


def encode(picture, kind, **options):
    picture.save(buffer := io.BytesIO(), kind, **options)
    return buffer.getvalue()


def test_only_three_pages_have_the_scripts(html):
    pages = [page for page in html.rglob("*.html") if b"_static/live/" in page.read_bytes()]
    assert sorted(page.stem for page in pages) == sorted(PAGES.values())


def test_the_runtime_waits_until_it_is_in_view_and_paper_gets_a_note(visit):
    page = visit(PAGES["photo"])
    page.wait_for_load_state("networkidle")
    assert page.evaluate("typeof ort") == "undefined"
    widget, note = Widget(page), page.locator(".live-note")
    assert page.evaluate("typeof ort") == "object"
    expect(note).to_be_hidden()
    page.emulate_media(media="print")
    expect(note).to_be_visible()
    expect(widget.root).to_be_hidden()


def test_a_missing_file_is_named(html, browser):
    with browser.new_page(offline=True) as page:
        page.route("**/*.onnx.js", lambda route: route.abort())
        page.goto((html / "book" / f"{PAGES['photo']}.html").as_uri())
        expect(Widget(page).answer).to_contain_text("Could not load _static/live/files/cifar10-90")


def check_layers(widget, pixels):
    for index, stop in enumerate([3, 6, 9]):  # after each ReLU
        values = DIGITS.model[:stop](DIGITS.preprocessing(pixels[None, :1]))[0].detach()
        shown = widget.canvas(f".live-layers canvas >> nth={index}")[0].float()
        if values.ndim == 3:  # cut the tiles apart, without the gaps between them
            side = values.shape[-1]
            shown = shown.unfold(0, side, side + 1).unfold(1, side, side + 1)
        expected = 255 * (values / values.max()).sqrt()
        torch.testing.assert_close(shown.reshape(values.shape), expected, atol=1, rtol=0)


def test_a_digit_is_centred_on_request_and_gets_pytorchs_layers_and_answer(visit):
    widget = Widget(visit(PAGES["digit"]))
    for digit in DIGITS.classes:
        widget.control("Example").select_option(digit)
        expect(widget.answer).to_contain_text(f"says {digit}")
    check_layers(widget, widget.pixels())

    widget.click("Clear")
    widget.drag([(0.05, 0.05), (0.3, 0.05), (0.15, 0.4)])  # a small 7 in a corner
    ink = (centred := widget.pixels())[0].float()
    assert widget.check_against(DIGITS, centred) == "7"
    assert (ink > 127).any(dim=1).sum() == pytest.approx(20, abs=1)
    for axis in (0, 1):
        assert ink.sum(dim=axis) @ torch.arange(28.0) / ink.sum() == pytest.approx(14, abs=0.6)

    widget.control("Move sideways").fill("3")
    assert (widget.pixels().int() - centred.roll(3, dims=2)).abs().max() < 8

    widget.control("Move sideways").fill("0")
    widget.control("Resize and centre").uncheck()
    assert widget.pixels()[:, :14, :14].sum() == widget.pixels().sum() > 0
    widget.check_against(DIGITS, widget.pixels())

    widget.click("Clear")
    expect(widget.answer).to_contain_text("Draw a digit")
    assert not widget.probabilities().any()


def test_a_digit_can_be_drawn_by_touch_and_by_keyboard(visit):
    widget = Widget(page := visit(PAGES["digit"], **PHONE))
    widget.swipe([(0.3, 0.2), (0.5, 0.2), (0.7, 0.2), (0.6, 0.5), (0.45, 0.85)])
    assert widget.check_against(DIGITS, widget.pixels()) == "7"

    widget.click("Undo")
    widget.control("Move sideways").focus()
    widget.type(("Tab", 1), ("ArrowUp", 10), ("ArrowLeft", 2), ("Space", 1), ("ArrowDown", 5))
    widget.type(("ArrowRight", 6), ("Space", 1), ("ArrowUp", 5), ("Space", 1), ("ArrowDown", 11))
    assert widget.check_against(DIGITS, widget.pixels()) == "4"
    expect(page.locator(".live-pen-place")).to_contain_text("Drawing: column 11")
    assert page.url.endswith(f"{PAGES['digit']}.html")  # the arrow keys can also turn the page


def check_photo(widget, path):
    """From the file to the answer, against `vislib predict`. Decoders round differently."""
    [expected], steps = predict(CIFAR10, [path]), CIFAR10.preprocessing
    assert (widget.pixels().int() - steps.pixels(steps.open(path))).abs().max() <= 3
    assert widget.probabilities().tolist() == pytest.approx(expected.probabilities, abs=0.02)
    expect(widget.answer).to_contain_text(f"says {expected.label}")


def odd_pictures():
    (cut_out := CAT.copy()).putalpha(ImageOps.invert(Image.radial_gradient("L")).resize(CAT.size))
    (pale := Image.new("RGB", CAT.size, "white")).putalpha(CAT.convert("L").point(lambda x: 2 * x))
    stripes = np.array(CAT.resize((1000, 1000)))
    stripes[:, ::3] = 0  # which a canvas would turn into broad bands
    yield "cut-out.png", encode(cut_out, "PNG")
    yield "pale.png", encode(pale, "PNG")
    yield "stripes.png", encode(Image.fromarray(stripes), "PNG")
    yield "wide.png", encode(ImageOps.pad(CAT.resize((90, 60)), (70_000, 60)), "PNG")
    yield "tall.png", encode(CAT.resize((101, 1500)), "PNG")
    yield "tiny.png", encode(CAT.resize((7, 5)), "PNG")
    yield "grey.png", encode(CAT.convert("L"), "PNG")
    yield "palette.gif", encode(CAT, "GIF")
    yield "misnamed.jpg", encode(CAT, "BMP")


def camera_photos():
    tags = Image.Exif()
    for orientation in (3, 5, 6):
        tags[ExifTags.Base.Orientation] = orientation
        yield f"turned-{orientation}.jpg", encode(CAT, "JPEG", exif=tags)
    sideways = CAT.transpose(Image.Transpose.ROTATE_90)
    yield "12-megapixels.jpg", encode(sideways.resize((3024, 4032)), "JPEG", exif=tags)
    yield "turned.png", encode(sideways, "PNG", exif=tags)
    yield "plain.webp", encode(CAT, "WEBP")
    yield "grey.jpg", encode(CAT.convert("L"), "JPEG")


def test_every_photo_gets_the_answer_of_vislib_predict(visit, tmp_path, subtests):
    widget = Widget(visit(PAGES["photo"]))
    for label, name in PHOTOS.items():
        widget.root.get_by_role("combobox").select_option(label=label)
        expect(widget.answer).to_contain_text(label)
        check_photo(widget, files("skimage") / "data" / name)
    widget.check_against(CIFAR10, widget.pixels())

    for name, content in [*odd_pictures(), *camera_photos()]:
        with subtests.test(name):
            (path := tmp_path / name).write_bytes(content)
            widget.choose(path)
            check_photo(widget, path)


def test_an_unreadable_file_gets_a_message_and_no_answer_and_its_name_stays_text(visit):
    widget, small = Widget(visit(PAGES["photo"])), CAT.resize((90, 60))
    jpeg, unreadable = encode(small, "JPEG"), "this is not a picture that your browser can read"
    (tags := Image.Exif())[ExifTags.Base.Orientation] = 6
    deep = Image.fromarray(16 * np.array(small.convert("L"), np.uint16))
    for name, content, message in [
        ("<b>notes.txt", b"no picture", unreadable),
        ("empty.png", b"", unreadable),
        ("cut-short.jpg", jpeg[: len(jpeg) // 2], unreadable),
        ("IMG_0001.HEIC", encode(small, "HEIF"), unreadable),
        ("turned.webp", encode(small, "WEBP", exif=tags), "browsers can misread a WebP"),
        ("12-bits.png", encode(deep, "PNG"), "browsers can misread a grey PNG"),
    ]:
        widget.drop(name, content)
        expect(widget.answer).to_contain_text(f"{name}: {message}")
        assert not widget.probabilities().any() and not widget.pixels().any()
        widget.drop("<b>猫 & co.jpg", jpeg)
        expect(widget.answer).to_contain_text("<b>猫 & co.jpg. The network says")
    assert widget.root.locator("b").count() == 0


def covered_pixels(widget, original):
    """Where the picture has the paint. The rest must be untouched, and the answer Python's."""
    paint = (255 * torch.tensor(CIFAR10.preprocessing.mean)).round().byte()[:, None, None]
    covered = (widget.pixels() != original).any(dim=0)
    widget.check_against(CIFAR10, torch.where(covered, paint, original))
    return covered


def test_paint_from_a_mouse_a_keyboard_or_a_finger_changes_the_answer(visit):
    widget = Widget(visit(PAGES["cover"], **PHONE))
    original, before = widget.pixels(), widget.probabilities()
    widget.drag([(0, 0.4375), (0.99, 0.4375)])  # across the eyes
    covered, after = covered_pixels(widget, original), widget.probabilities()
    assert covered[12:16].all() and not covered[:10].any() and not covered[18:].any()
    cat = before.argmax()
    assert after[cat] < before[cat] / 2
    expect(widget.answer).to_contain_text(f"takes cat from {before[cat]:.0%} to {after[cat]:.0%}")

    widget.control("Cover the rest instead").check()
    assert torch.equal(covered_pixels(widget, original), ~covered)

    widget.root.get_by_role("combobox").select_option(label="Rocket")
    expect(widget.answer).to_contain_text("Rocket, with nothing covered")

    original = widget.pixels()
    widget.pad.focus()
    widget.type(("ArrowLeft", 8), ("Space", 1), ("ArrowLeft", 4), ("Space", 1), ("ArrowDown", 4))
    typed = covered_pixels(widget, original)
    assert typed[14, 8:16].all() and not typed[18:].any()

    widget.swipe([(0.75, 0.1), (0.75, 0.5), (0.75, 0.9)])
    assert covered_pixels(widget, original)[4:28, 24].all()
    widget.click("Undo")
    assert torch.equal(covered_pixels(widget, original), typed)
