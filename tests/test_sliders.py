"""Sliders on their own, and as the outputs of a notebook in JupyterLab."""

import json
import os
import secrets
import subprocess
import sys
import time

import matplotlib.pyplot as plt
import nbformat
import pytest
from playwright.sync_api import expect

from course.sliders import slider_html
from tooling import chapters


def draw(**settings):
    plt.figure(figsize=(0.5, 0.5)).add_subplot().set_axis_off()
    return " ".join(map(str, settings.values()))


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")


def test_two_figures_on_a_page_move_apart_and_keep_text_as_text(browser):
    odd = """</script><b onclick='x'>"é&amp;"""
    with browser.new_page() as page:
        page.set_content(2 * slider_html(draw, odd, {}, {"word": ["plain", odd]}))
        page.get_by_role("slider").last.press("End")
        assert page.locator("p").all_text_contents() == ["plain", odd]
        assert page.locator("img").first.get_attribute("alt") == odd
        assert page.locator("b").count() == 0


def test_a_later_slider_follows_an_earlier_one_and_stays_in_range(browser):
    sliders = {"count": [2, 5], "place": lambda count: range(count)}
    with browser.new_page() as page:
        page.set_content(slider_html(draw, "", {"count": 5, "place": 4}, sliders))
        expect(page.locator("p")).to_have_text("5 4")
        page.get_by_role("slider", name="count").press("ArrowLeft")
        expect(page.locator("p")).to_have_text("2 1")


@pytest.mark.parametrize(
    ("sliders", "cause"),
    [({"a": range(30), "b": range(30)}, "900 frames"), ({"a": []}, "no values")],
)
def test_impossible_sliders_are_refused_before_anything_is_drawn(sliders, cause):
    with pytest.raises(ValueError, match=cause):
        slider_html(lambda **_: pytest.fail("drawn"), "", {}, sliders)


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook in a running JupyterLab: chapter 6, as far as its slider."""
    notebook = chapters.read_script(chapters.find_chapters(["6"])[0])
    cells = chapters.code_cells(notebook)
    last = next(place for place, cell in enumerate(cells) if "slider(" in cell.source)
    code = [cell.source for cell in cells[: last + 1] if "setup" not in chapters.tags(cell)]
    notebook.cells = [nbformat.v4.new_code_cell("\n".join(code))]
    nbformat.write(notebook, tmp_path / "one.ipynb")

    folders = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR")
    environment = os.environ | dict.fromkeys(folders, str(tmp_path / "jupyter"))
    environment["PYTHONPATH"] = os.pathsep.join(map(str, [chapters.ROOT, chapters.BOOK]))
    options = [
        "--no-browser", "--allow-root", "--ip=127.0.0.1",
        f"--IdentityProvider.token={secrets.token_hex()}",
        "--LabApp.news_url=", "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]  # fmt: skip
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=tmp_path, env=environment) as process:
        try:
            # This file is written once the server listens.
            while not list(tmp_path.glob("jupyter/jpserver-*-open.html")):
                assert process.poll() is None
                time.sleep(0.1)
            server = json.loads(next(tmp_path.glob("jupyter/jpserver-*.json")).read_text())
            yield f"{server['url']}lab/tree/one.ipynb?token={server['token']}"
        finally:
            process.terminate()


def test_a_chapters_slider_works_by_keyboard_in_jupyterlab(browser, lab):
    with browser.new_page() as page:
        page.set_default_timeout(120_000)
        page.goto(lab)
        page.get_by_text("| Idle").wait_for()
        page.locator(".jp-CodeCell .cm-content").press("Control+Enter")
        slider = page.get_by_role("slider", name="temperature")
        for key, value, share in [("ArrowUp", "1.5", "56%"), ("ArrowLeft", "1", "67%")]:
            slider.press(key)
            expect(slider).to_have_attribute("aria-valuetext", value)
            expect(page.locator(".slider p")).to_contain_text(share)
