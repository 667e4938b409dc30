"""Build, test, open and teach the book. Needs only Python: it installs the rest into .venv."""

import argparse
import hashlib
import os
import re
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
NOTICE = """Installing the book's packages into .venv, once.
On Linux, the default PyTorch is a CUDA build of about 5 GB. For the small CPU build, or to use an
environment that you already have, press Ctrl-C and see "Installing" in README.md.
"""


def run(*command: str | Path) -> None:
    if status := subprocess.run(command, cwd=ROOT, check=False).returncode:
        sys.exit(status)


def program(environment: Path, name: str) -> Path:
    return environment / (f"Scripts/{name}.exe" if os.name == "nt" else f"bin/{name}")


def environment_version() -> str | None:
    """Which Python .venv has, as in "3.14". None if it is missing, or its Python was removed."""
    if not program(ENVIRONMENT, "python").exists():
        return None
    settings = (ENVIRONMENT / "pyvenv.cfg").read_text(encoding="utf-8")
    found = re.search(r"(?m)^version\w* = (\d+\.\d+)", settings)
    return found[1] if found else None


def make_environment(uv: Path, version: str) -> None:
    """uv finds that Python, or fetches it, before it clears the old .venv."""
    command = [str(uv), "venv", "--quiet", "--seed", "--clear", "--no-project", str(ENVIRONMENT)]
    result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", check=False)
    if result.returncode:
        cause = result.stderr.strip().split("error: ")[-1].partition("\n")[0]
        sys.exit(
            f"The book needs Python {version}: install it from https://www.python.org/downloads/ "
            f"and run this again (uv said: {cause})"
        )


def prepare_environment(torch_build: str | None) -> Path:
    """Make .venv, or bring it up to date with pyproject.toml, and return its Python."""
    python, stamp = program(ENVIRONMENT, "python"), ENVIRONMENT / "installed.txt"
    version = (ROOT / ".python-version").read_text(encoding="utf-8").strip()
    wanted = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()
    usable = environment_version() == version
    if usable and stamp.exists() and stamp.read_text() == wanted and not torch_build:
        return python

    print(NOTICE, file=sys.stderr)
    with TemporaryDirectory() as scratch:  # for uv, which leaves this Python as it is
        venv.create(scratch, with_pip=True, symlinks=os.name != "nt")
        run(program(Path(scratch), "python"), "-m", "pip", "install", "--quiet", "uv")
        uv = program(Path(scratch), "uv")
        if not usable:
            make_environment(uv, version)
        options = ["--python", str(python), "--compile-bytecode", "-r", "requirements.txt"]
        if torch_build:
            options += ["--torch-backend", torch_build]
            options += ["--reinstall-package", "torch", "--reinstall-package", "torchvision"]
        run(uv, "pip", "install", *options)
    stamp.write_text(wanted)
    return python


def positive(text: str) -> int:
    if (number := int(text)) < 1:
        raise ValueError(text)
    return number


def add_marking_arguments(mark: argparse.ArgumentParser) -> None:
    mark.add_argument("assignment", help="its number")
    mark.add_argument("folder", type=Path, help="a notebook, folder or zip file for each student")
    mark.add_argument("--out", type=Path, help="where marks.csv goes (default: FOLDER-marked)")
    for option, default, meaning in [
        ("--cell-seconds", 120, "interrupt a cell after this long"),
        ("--seconds", 900, "stop a submission after this long"),
        ("--gigabytes", 4, "stop a submission that uses more memory"),
    ]:
        mark.add_argument(
            option, type=positive, default=default, metavar="N", help=f"{meaning} ({default})"
        )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--current-env", action="store_true", help="use this Python as it is, and install nothing"
    )
    source.add_argument(
        "--torch", metavar="BUILD", help="install this build of PyTorch: cpu, or auto for your GPU"
    )
    tasks = parser.add_subparsers(dest="task", required=True)
    book = tasks.add_parser("book", help="build the book in _build/html")
    book.add_argument(
        "--run", nargs="*", metavar="CHAPTER", help="first run these chapters (default: all)"
    )
    book.add_argument(
        "--pictures", action="store_true", help="first download the data sets, to show their photos"
    )
    book.add_argument(
        "--no-solutions", action="store_true", help="an edition for students, with its book.zip"
    )
    tasks.add_parser("test", help="lint, check types, run the tests and every chapter")
    tasks.add_parser("lab", help="open the chapters in JupyterLab")
    store = tasks.add_parser("store", help="for authors: update the committed notebooks")
    store.add_argument("chapters", nargs="*", metavar="CHAPTER")
    assignments = tasks.add_parser("assignments", help="for lecturers: make the assignments")
    assignments.add_argument("numbers", nargs="*", metavar="ASSIGNMENT")
    add_marking_arguments(tasks.add_parser("mark", help="for lecturers: run and mark submissions"))
    return parser.parse_args()


def main() -> None:
    options = parse_arguments()
    python = Path(sys.executable) if options.current_env else prepare_environment(options.torch)
    # Jupyter starts its kernels with whichever `python` comes first on the path.
    os.environ["PATH"] = f"{python.parent}{os.pathsep}{os.environ.get('PATH', '')}"
    if options.task == "book":
        if options.run is not None:
            run(python, "-m", "tooling", "run", *options.run)
        edition = ["--no-solutions"] if options.no_solutions else []
        run(python, "-m", "tooling", "pictures" if options.pictures else "build", *edition)
    elif options.task == "test":
        run(python, "-m", "ruff", "check")
        run(python, "-m", "ruff", "format", "--check")
        run(python, "-m", "mypy")
        # A file's tests stay together, since a notebook's cells must run in one kernel.
        workers = ["--numprocesses=auto", "--maxprocesses=4", "--dist=loadfile"]
        workers += ["--no-loadscope-reorder"]  # or the slowest file, with few tests, starts last
        os.environ["OMP_NUM_THREADS"] = "1"  # each worker has a core of its own
        run(python, "-m", "pytest", "--nbval", *workers)
    elif options.task == "lab":
        run(python, "-m", "tooling.lab")
    elif options.task == "assignments":
        run(python, "-m", "tooling", "assignments", *options.numbers)
    elif options.task == "mark":
        folder = options.folder.resolve()  # `run` starts in the book's folder
        out = (options.out or Path(f"{folder}-marked")).resolve()
        limits = map(str, [options.cell_seconds, options.seconds, options.gigabytes])
        run(python, "-m", "tooling", "mark", options.assignment, folder, out, *limits)
    else:
        run(python, "-m", "tooling", "store", *options.chapters)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
