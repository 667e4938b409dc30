"""Fill the places of the data sets' figures: from data that is on disk, or with a stand-in."""

import base64
import hashlib
import io
import json
import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nbformat import NotebookNode
from nbformat.v4 import new_output

from tooling import chapters
from tooling.shown_data import MAY_BE_SHOWN, files_on_disk, find_pictures
from tooling.stand_ins import STAND_INS, StandIn
from vislib import VislibError
from vislib.downloads import DOWNLOADS
from vislib.files import data_folder, write_whole

HOW = (
    "For the real figure, run the chapter or build the book with `python tasks.py book --pictures`."
)


def download() -> list[str]:
    """Fetch every data set that a page may show, and return the names of those that failed."""
    from vislib.practice import practice_chosen

    if practice_chosen():
        print("VISLIB_PRACTICE is set, so nothing is downloaded.", file=sys.stderr)
        return []
    failed = []
    for name in MAY_BE_SHOWN:
        try:
            DOWNLOADS[name](data_folder())
        except (VislibError, OSError) as error:
            print(error, file=sys.stderr)
            failed.append(name)
    return failed


def add_pictures(script: Path, notebook: NotebookNode, cache: Path) -> None:
    """Give each data-picture cell its figure.

    Even a full run's own figures are thrown away and drawn again, so that a page can show nothing
    but what `MAY_BE_SHOWN` finds.
    """
    chapters.remove_data_pictures(notebook)
    records = notebook.metadata.pop(chapters.RECORDS, {})
    stand_ins = iter(STAND_INS.get(script.stem, []))
    for number, cell in enumerate(chapters.picture_cells(notebook), start=1):
        place, stand_in = cache / f"{script.stem}-{number}", next(stand_ins, None)
        record = records.get(chapters.record_key(cell))
        if record and (png := real_figure(record, place.with_suffix(".real"))):
            cell.outputs = [new_output("display_data", {"image/png": png})]
        elif stand_in:
            png = cached(place.with_suffix(".stand-in"), None, partial(draw_stand_in, stand_in))
            caption = f"**A stand-in.** {stand_in.caption} {HOW}"
            cell.metadata["alt"] = stand_in.alt
            cell.outputs = [
                new_output("display_data", {"image/png": png}),
                new_output("display_data", {"text/markdown": caption}),
            ]


def real_figure(record: dict[str, Any], path: Path) -> str:
    """The recorded figure as a PNG in base 64, or nothing if its pictures are not all on disk."""
    if not (files := files_on_disk(record["data"], data_folder())):
        return ""
    state = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    if not (png := cached(path, [record, state], partial(draw_record, record))):
        print(
            f"{path.stem}: {data_folder()} lacks some of this figure's {record['data']} pictures, "
            "so it gets a stand-in.",
            file=sys.stderr,
        )
    return png


def draw_record(record: dict[str, Any]) -> str:
    with TemporaryDirectory() as scratch:
        pictures = find_pictures(record["data"], record["pictures"], data_folder(), Path(scratch))
        return as_png(pictures, record["titles"], record["columns"]) if pictures else ""


def draw_stand_in(stand_in: StandIn) -> str:
    from tooling.stand_ins import figures

    return as_png(*getattr(figures, stand_in.figure)())


def as_png(pictures: list[Any], titles: list[str], columns: int | None) -> str:
    import matplotlib.pyplot as plt

    from course.gallery import draw
    from vislib.plots import use_style

    plt.switch_backend("agg")
    with plt.rc_context():
        use_style()
        figure = draw(pictures, titles, columns)
        figure.savefig(buffer := io.BytesIO(), format="png", bbox_inches="tight")
    plt.close(figure)
    return base64.b64encode(buffer.getvalue()).decode()


def cached(path: Path, inputs: object, draw: Callable[[], str]) -> str:
    """Draw only if the inputs or the code have changed, which spares most builds PyTorch."""
    key = hashlib.sha256(json.dumps([inputs, drawing_code()]).encode()).hexdigest()
    if not (path.exists() and path.read_bytes().startswith(key.encode())):
        write_whole(path, f"{key}{draw()}".encode())
    return path.read_text(encoding="ascii").removeprefix(key)


@cache
def drawing_code() -> str:
    patterns = ["tooling/**/*.py", "book/course/gallery.py", "vislib/**/*.py", "vislib/**/run.json"]
    files = sorted(path for pattern in patterns for path in chapters.ROOT.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()
