"""Nothing is lost from any page of the book: on a laptop, on a phone or on paper."""

import re
import shutil
import subprocess

import pytest

# Less a scroll bar, which a browser with no window does not draw.
LAPTOP = {"width": 1280 - 17, "height": 800}
PHONE = {"width": 375, "height": 700}
A4 = {"width": 697, "height": 1026}  # inside margins of half an inch; Letter is wider

CUT_OFF = """article => [article, ...article.querySelectorAll('*')]
    .filter(box => box.scrollWidth > box.clientWidth + 1 && box.clientWidth > 1)
    .filter(box => box.matches('article, pre') || getComputedStyle(box).overflowX != 'visible')
    .map(box => box.textContent.slice(0, 80))"""
COLUMNS = """blocks => blocks.map(block => {
    const style = getComputedStyle(block), pen = new OffscreenCanvas(1, 1).getContext('2d');
    pen.font = `${style.fontSize} ${style.fontFamily}`;
    return (block.clientWidth - 2 * parseFloat(style.paddingLeft)) / pen.measureText('0').width;
})"""
BROKEN_NAMES = """article => {
    const texts = document.createTreeWalker(article, NodeFilter.SHOW_TEXT), broken = [];
    for (let text; text = texts.nextNode();) {
        for (const word of text.data.matchAll(/\\w[\\w.]*\\w/g)) {
            const range = new Range();
            range.setStart(text, word.index);
            range.setEnd(text, word.index + word[0].length);
            const lines = new Set([...range.getClientRects()].map(box => box.top));
            if (lines.size > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


def check_content(page):
    assert page.locator(".math:not(:has(mjx-container)), mjx-merror").count() == 0
    assert not re.search(r"\{\{|\$\$", page.locator("article").inner_text())
    figures = page.locator("article img")
    for width, alt in figures.evaluate_all("all => all.map(one => [one.naturalWidth, one.alt])"):
        assert width > 0 and len(alt) > 20 and ".png" not in alt


def unfold(page, least_solutions):
    solutions = page.locator("details:has(> summary:has-text('Solution'))")
    count, shown = solutions.count(), solutions.locator("pre:visible")
    assert count >= least_solutions and shown.count() == 0
    page.locator("article summary").evaluate_all("all => all.forEach(one => one.click())")
    assert shown.count() == count


def check_nothing_is_cut_off(page, size):
    page.set_viewport_size(size)
    assert page.locator("article").evaluate(CUT_OFF) == []
    assert min(page.locator("article pre").evaluate_all(COLUMNS), default=100) >= 100
    assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]


def test_a_page_is_whole_at_every_width_with_no_network(visit, page_name):
    page = visit(page_name, viewport=LAPTOP)
    page.add_style_tag(content="mjx-assistive-mml { display: none !important }")  # never seen
    check_content(page)
    unfold(page, least_solutions=3 if page_name[0].isdigit() else 0)
    check_nothing_is_cut_off(page, LAPTOP)

    page.set_viewport_size(PHONE)
    assert page.locator("article").evaluate(BROKEN_NAMES) == []
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]

    page.emulate_media(media="print")
    check_nothing_is_cut_off(page, A4)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs Poppler's tools on the PATH")
@pytest.mark.parametrize(
    ("name", "paper"), [("06_softmax_and_likelihood", "A4"), ("d_vislib_reference", "Letter")]
)
def test_a_pdf_has_every_line_and_is_the_same_from_the_dark_theme(visit, name, paper):
    def convert(command, pdf):
        return subprocess.check_output(command.split(), input=pdf)

    page, drawn = visit(name), {}
    page.locator("article details").evaluate_all("all => all.at(-1)?.toggleAttribute('open')")
    state = "[document.documentElement.dataset.theme, "
    state += "[...document.querySelectorAll('article details')].map(one => one.open)]"
    for theme in ("light", "dark"):
        page.evaluate("theme => document.documentElement.dataset.theme = theme", theme)
        before = page.evaluate(state)
        pdf = page.pdf(format=paper, margin={"left": "0.5in", "right": "0.5in"})
        assert page.evaluate(state) == before
        drawn[theme] = hash(convert("pdftoppm -r 30 -", pdf))
    assert drawn["dark"] == drawn["light"]

    printed = "".join(convert("pdftotext -raw -enc UTF-8 - -", pdf).decode().split())
    lines = "\n".join(page.locator("article pre").all_text_contents()).splitlines()
    assert lines and [line for line in lines if "".join(line.split()) not in printed] == []
