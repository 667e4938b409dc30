"""A folder's report in a real browser, with class names of every length."""

from pathlib import Path

import jinja2
import pytest

import vislib.folders

NAMES = {
    "short": ["cloudy", "rain", "shine", "sunrise"],
    "words": ["Tomato leaves with two-spotted spider mites, photographed in late summer", "well"],
    "unbroken": ["Tomato___Spider_mites_Two_spotted_spider_mite" * 3, "W" * 60, "b"],
    "chinese": ["夏末在温室里拍摄的带有二斑叶螨的番茄叶片" * 2, "晴", "雨"],
    "markup": ['"><b>one</b> & another class with a long name', "قطة صغيرة تجلس على السجادة"],
    "many": [f"Corn_(maize)___Cercospora_leaf_spot Gray_leaf_spot {one}" for one in range(40)],
}
# The cells whose text is off the screen, or spills over a neighbour.
OUT_OF_VIEW = """cells => cells.filter(cell =>
    cell.getBoundingClientRect().right > innerWidth || cell.scrollWidth > cell.clientWidth + 1
).map(cell => cell.textContent)"""


def render(classes):
    """The template, with the widest numbers that it is likely to meet."""
    environment = jinja2.Environment(autoescape=True)
    environment.filters |= {"percent": "{:.1%}".format, "relative": str}
    template = Path(vislib.folders.__file__).with_name("report.html").read_text(encoding="utf-8")
    scores = {"accuracy": 1, "interval": [0.996, 1], "precision": 1, "photos": [12000, 1500, 1500]}
    return environment.from_string(template).render(
        data=classes[0],
        classes=classes,
        by_class=dict.fromkeys(classes, scores),
        confusion=[[1500 * (truth == answer) for answer in classes] for truth in classes],
        test_accuracy=1,
        test_interval=[0.996, 1],
        commonest=0.5,
        chosen={"temperature": 1},
        train_seconds=1,
    )


@pytest.mark.parametrize("width", [375, 800, 1280])
def test_no_class_name_pushes_the_numbers_out_of_view(browser, width):
    with browser.new_page(viewport={"width": width, "height": 700}, offline=True) as page:
        for kind, classes in NAMES.items():
            page.set_content(render(classes))
            scores, matrix = page.locator("table").all()
            assert page.evaluate("document.documentElement.scrollWidth") <= width, kind
            assert scores.locator("td").count() == 6 * len(classes)
            assert scores.locator("th, td").evaluate_all(OUT_OF_VIEW) == [], kind
            # Forty columns cannot fit, so the matrix then scrolls under its rows' names.
            assert matrix.locator("td:nth-child(-n + 5)").evaluate_all(OUT_OF_VIEW) == [], kind
            matrix.locator("td").last.scroll_into_view_if_needed()
            assert matrix.locator("th").last.bounding_box()["x"] >= 0
            for table in (scores, matrix):
                assert table.locator("th[scope=row]").all_inner_texts() == classes
