"""The book away from its checkout: one notebook as on Colab, a copied library, an installed one."""

import json
import os
import re
import shutil
import site
import subprocess
import sysconfig
import venv
import zipfile
from pathlib import Path

import numpy as np
import pytest
import torch

from tooling import chapters
from tooling.rehearse import code_of
from vislib.digits.pages import compose_page
from vislib.practice import draw_sky, practice_weather

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
REPORT = """
import json, sys, torch, vislib, course, absent_package
assert absent_package.version == 1
print(json.dumps([vislib.__file__, course.__file__, torch.__file__, torch.__version__]))
"""


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """The book as a git repository and a zip. It wants a newer torch, and a package we lack."""
    folder = tmp_path_factory.mktemp("published")
    book = folder / "book-main"
    for part in ("vislib", "book/course", "benchmarks/results"):
        shutil.copytree(chapters.ROOT / part, book / part, ignore=shutil.ignore_patterns("*.pyc"))
    for name in (".gitignore", "README.md", "LICENSE"):
        shutil.copy(chapters.ROOT / name, book)
    project = (chapters.ROOT / "pyproject.toml").read_text()
    project, changes = re.subn(r'"torch>=[\d.]+"', '"torch>=99", "absent-package"', project)
    assert changes == 1
    (book / "pyproject.toml").write_text(project)
    shutil.make_archive(folder / "book", "zip", folder, book.name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*identity, "commit", "--no-gpg-sign", "-m", "Book"]):
        subprocess.run(["git", *command], cwd=book, check=True, capture_output=True)

    write_wheel(folder, "absent_package", "1")
    # The newest release would upgrade Pillow, as pillow-heif's does on Colab.
    write_wheel(folder, "absent_package", "2", "Requires-Dist: pillow>=99\n")
    write_wheel(folder, "pillow", "99")
    return folder


def write_wheel(folder, name, version, needs=""):
    about = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", f"version = {version}")
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
        wheel.writestr(f"{about}/METADATA", metadata)
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{about}/RECORD", "")


class Host:
    """An empty folder, and a Python that has our packages but not the book."""

    def __init__(self, place):
        venv.create(place / "host", symlinks=os.name != "nt")
        paths = sysconfig.get_paths("venv", {"base": place / "host", "platbase": place / "host"})
        Path(paths["purelib"], "host.pth").write_text("\n".join(site.getsitepackages()))
        self.programs, self.folder = paths["scripts"], place / "content"
        self.folder.mkdir()

    def run(self, program, *arguments, status=0, **variables):
        settings = {"PIP_NO_INDEX": "1", "MPLBACKEND": "agg", "PYTHONPATH": ""} | variables
        result = subprocess.run(
            [shutil.which(program, path=self.programs), *arguments],
            cwd=self.folder, env=os.environ | settings, capture_output=True, encoding="utf-8",
        )  # fmt: skip
        assert result.returncode == status, result.stderr
        return result

    def run_script(self, code, **options):
        (self.folder / "script.py").write_text(code, encoding="utf-8")
        return self.run("python", "script.py", **options)


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path)


@pytest.mark.parametrize("route", ["git", "zip"])
def test_a_lone_notebook_fetches_the_book_and_keeps_the_hosts_packages(published, host, route):
    cells = code_of(*chapters.find_chapters(["1"]))
    source = (published / "book-main").as_uri() if route == "git" else str(published / "book.zip")
    command = "subprocess.run([__import__('sys').executable, '-m', 'vislib', '--help'], check=True)"
    code = "\n".join([cells[0], *cells, command, REPORT])  # people do run the first cell twice
    result = host.run_script(code, VISLIB_SOURCE=source, PIP_FIND_LINKS=str(published))

    assert "The model says: cat" in result.stdout and "Not started: write negative" in result.stdout
    assert result.stderr.count("Installing absent-package\n") == 1
    library, checks, *host_torch = json.loads(result.stdout.splitlines()[-1])
    assert all(Path(file).is_relative_to(host.folder) for file in (library, checks))
    assert host_torch == [torch.__file__, torch.__version__]


def test_with_no_address_and_no_upload_it_says_what_to_do(host):
    assert (
        "Upload the book as book.zip" in host.run_script(chapters.setup_cell(""), status=1).stderr
    )


def test_a_copied_library_runs_the_example_in_its_manual(host):
    shutil.copytree(chapters.ROOT / "vislib", host.folder / "vislib")
    manual = (chapters.ROOT / "docs/library.md").read_text(encoding="utf-8")
    example = re.search(r"(?s)```python\n(.*?)```", manual)[1]
    result = host.run_script(f"{example}import vislib; print(vislib.__file__)", VISLIB_PRACTICE="1")
    *_, accuracy, library = result.stdout.splitlines()
    assert float(accuracy) > 0.9 and Path(library).is_relative_to(host.folder)
    assert (host.folder / "runs/mine/run.json").exists()


def test_a_copied_library_runs_the_three_exercises(host):
    shutil.copytree(chapters.ROOT / "vislib", host.folder / "vislib")
    page = (chapters.ROOT / "docs/exercises.md").read_text(encoding="utf-8")
    programs = re.findall(r"(?s)```python\n(.*?)```", page)
    (host.folder / "my_model.py").write_text(programs[0], encoding="utf-8")
    practice_weather(host.folder).rename(host.folder / "photos")
    on_cifar10, on_photos, noise_left = (
        float(host.run_script(program, VISLIB_PRACTICE="1").stdout.split()[-1])
        for program in programs
    )
    assert on_cifar10 > 0.9 and on_photos > 0.7 and noise_left < 0.5
    assert (host.folder / "curves.png").exists()


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_an_installed_command_trains_predicts_and_reads_digits(published, host, tmp_path, route):
    alone = ["--no-deps", "--no-build-isolation", "--no-cache-dir"]  # so that it needs no network
    package = f"git+{(published / 'book-main').as_uri()}"
    if route == "wheel":
        source = shutil.copytree(published / "book-main", tmp_path / "source")
        host.run("python", "-m", "pip", "wheel", *alone, "--wheel-dir", tmp_path, source)
        shutil.rmtree(source / "vislib")
        [package] = tmp_path.glob("vislib-*.whl")
    host.run("python", "-m", "pip", "install", *alone, "--ignore-installed", package)
    library = host.run("python", "-c", "import vislib; print(vislib.__file__)").stdout
    assert Path(library.strip()).is_relative_to(tmp_path / "host")

    random = np.random.default_rng(0)
    for kind in ("rain", "sunrise"):
        (host.folder / "photos" / kind).mkdir(parents=True)
        for number in range(8):
            draw_sky(kind, random).save(host.folder / "photos" / kind / f"{number}.jpg")
    draw_sky("sunrise", random).save(host.folder / "new.jpg")
    compose_page("2718").save(host.folder / "page.jpg")

    assert (
        "report.html" in host.run("vislib", "train", "photos", "--scratch", "--out", "run").stdout
    )
    assert host.run("vislib", "predict", "run", "new.jpg").stdout.startswith("new.jpg: sunrise")
    assert host.run("vislib", "digits", "page.jpg").stdout == "2718\n"
    imported = host.run("vislib", "--help", PYTHONPROFILEIMPORTTIME="1").stderr
    assert "vislib.cli" in imported and "torch" not in imported
