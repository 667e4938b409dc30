"""Sets the small budget for chapters, and decides which of their outputs nbval compares."""

import json
import os
import shutil
from unittest import mock

import pytest

from vislib.downloads.cifar10 import has_cifar10
from vislib.downloads.mnist import has_mnist
from vislib.downloads.weather import ARCHIVE, has_weather
from vislib.files import data_folder
from vislib.folders.weather import weather_folder

collect_ignore_glob = ["_build", "book/*.py", "book/runs"]
REAL_DATA = (
    os.environ.get("VISLIB_PRACTICE") != "1"
    and all(has(data_folder()) for has in (has_cifar10, has_mnist))
    and (has_weather(data_folder()) or (data_folder() / ARCHIVE.name).exists())
)


def pytest_configure(config):
    config.option.nbval_current_env = not config.option.nbval_kernel_name
    os.environ["VISLIB_BUDGET"] = "small"
    os.environ["VISLIB_DATA"] = str(data_folder().resolve())  # kernels start in another folder
    if not REAL_DATA:
        os.environ["VISLIB_PRACTICE"] = "1"
    weather_folder()  # unpacked or drawn now, before several workers can each begin to
    # Should anything try the internet, it meets a closed port on this machine instead.
    proxies = ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY")
    usual = {name: os.environ.get(name, "") for name in (*proxies, "no_proxy", "NO_PROXY")}
    os.environ.setdefault("VISLIB_USUAL_PROXIES", json.dumps(usual))  # workers inherit it
    os.environ.update(dict.fromkeys(proxies, "http://127.0.0.1:9"))
    os.environ["HF_HUB_OFFLINE"] = "1"  # pretrained weights are used only if already fetched
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1,localhost"


def pytest_report_header():
    return f"data: {'real, in ' + str(data_folder()) if REAL_DATA else 'PRACTICE'}"


def pytest_collection_modifyitems(items):
    uncompared = {"varies", "data-picture"} | (set() if REAL_DATA else {"data"})
    for item in items:
        if hasattr(item, "cell"):
            item.parent.skip_compare = (*{*item.parent.skip_compare, "stderr", "text/html"},)
            # A figure's text form gives its size, which may differ by a pixel between versions.
            item.parent.sanitize_patterns[r"<Figure size .*>"] = "<Figure>"
            if uncompared & set(item.cell.metadata.get("tags", [])):
                item.options["check"] = False


@pytest.fixture
def real_data():
    if not REAL_DATA:
        pytest.skip("needs the real data: run `vislib data` for cifar10, mnist and weather")


@pytest.fixture(scope="session")
def web_runtime():
    """The one download that the tests may make, since the book cannot be built without it."""
    from tooling.live.runtime import install

    with mock.patch.dict(os.environ, json.loads(os.environ["VISLIB_USUAL_PROXIES"])):
        install()


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def practice(monkeypatch):
    monkeypatch.setenv("VISLIB_PRACTICE", "1")


@pytest.fixture
def random_backbones(monkeypatch):
    """timm builds what is asked for, but leaves its weights random."""
    import timm

    build = timm.create_model
    monkeypatch.setattr(
        timm, "create_model", lambda name, **options: build(name, **options | {"pretrained": False})
    )
