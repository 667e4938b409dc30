"""Open JupyterLab on chapter 1, listing only what a reader can use there."""

import sys

from jupyterlab.labapp import LabApp

from tooling import chapters


def settings() -> list[str]:
    scripts = chapters.find_chapters()
    # Pages with gaps that the build fills are for reading in the built book.
    pages = [page for page in chapters.BOOK.glob("*.md") if b"{{" in page.read_bytes()]
    hidden = [path.name for path in [*scripts, *pages]] + ["_static", "__pycache__", "course"]
    return [
        f"--ServerApp.root_dir={chapters.BOOK}",
        f"--LabApp.default_url=/lab/tree/{scripts[0].stem}.ipynb",
        # Jupytext would give every copy that a reader saves a twin, and write to the book's source.
        "--ServerApp.jpserver_extensions=jupyterlab_jupytext=False",
        *(f"--ContentsManager.hide_globs={name}" for name in hidden),
    ]


if __name__ == "__main__":
    LabApp.launch_instance([*settings(), *sys.argv[1:]])
