"""Read photos' labels from a CSV or TSV file, as a spreadsheet saves it."""

import csv
import io
import re
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

from charset_normalizer import from_bytes

from vislib.folders.names import class_key, split_in, tidy
from vislib.folders.structure import Place, UnclearError

MAX_BYTES = 100_000_000
LABEL_HEADING = r"(?:true )?(?:labels?|class(?:es)?|category|target|species)(?: ?name)?"
SPLIT_HEADING = r"split|set|subset|fold|partition|is valid"
NO_LABEL = ("", "n/a", "#n/a", "nan", "null", "-", "?")
Rows = list[tuple[int, list[str]]]  # each with its line number


class Index:
    """Finds the photo that a cell means: by the end of its path, with or without the suffix."""

    def __init__(self, folder: Path, photos: list[Path]) -> None:
        self.whole: dict[str, list[Path]] = defaultdict(list)
        self.ends: dict[str, list[Path]] = defaultdict(list)
        for photo in photos:
            parts = self.parts(photo.relative_to(folder).as_posix())
            stem = PurePosixPath(parts[-1]).stem
            # A spreadsheet turns the name 007 into the number 7.
            for name in {parts[-1], stem, stem.lstrip("0") or "0" if stem.isdigit() else stem}:
                self.whole["/".join([*parts[:-1], name])].append(photo)
                for start in range(1, len(parts)):
                    self.ends["/".join([*parts[start:-1], name])].append(photo)

    @staticmethod
    def parts(text: str) -> list[str]:
        return [part for part in re.split(r"[/\\]", tidy(text).casefold()) if part != "."] or [""]

    def find(self, cell: str) -> list[Path]:
        parts = self.parts(cell)
        for start in range(len(parts)):  # its first folders may be those of another computer
            if found := self.whole.get(key := "/".join(parts[start:])) or self.ends.get(key):
                exact = [photo for photo in found if photo.name == re.split(r"[/\\]", cell)[-1]]
                return exact or found
        return []


def read_table(
    table: Path, folder: Path, photos: list[Path]
) -> tuple[list[tuple[Place, list[Path]]], list[str]]:
    """Each labelled photo's place, and the names in the table that match no photo."""
    index = Index(folder, photos)
    rows, column = _find_photo_column(table, index)
    first = next(number for number, (_, row) in enumerate(rows) if index.find(row[column]))
    # A title has one cell, and the row of a missing photo has a file's name.
    above = [
        number
        for number, (_, row) in enumerate(rows[:first])
        if sum(map(bool, row)) > 1 and not re.search(r"\.\w{3,4}$|^\d+$", row[column])
    ]
    headings = [class_key(cell) for cell in rows[above[-1]][1]] if above else []
    body = rows[above[-1] + 1 if above else 0 :]
    named = [row for _, row in body if index.find(row[column])]
    label, split = _choose_columns(table, headings, named, column)

    places: dict[Path, Place] = {}
    missing = []
    for line, row in body:
        where, found = f"{table.name}, line {line}", index.find(row[column])
        if len(found) > 1:
            raise UnclearError(f"{where}: {row[column]!r} could be {found[0]} or {found[1]}")
        if not found and row[column] and row[label] and class_key(row[label]) not in headings:
            missing.append(row[column])
        if found and row[label].casefold() not in NO_LABEL:
            place = Place(row[label], None if split is None else _read_split(row[split], where))
            known = places.setdefault(found[0], place)
            if (class_key(known.label), known.split) != (class_key(place.label), place.split):
                raise UnclearError(f"{where}: {row[column]!r} already has another label or split")
    return [(place, [photo]) for photo, place in places.items()], missing


def _find_photo_column(table: Path, index: Index) -> tuple[Rows, int]:
    """Try each separator, and keep the one under which a column names the most photos."""
    if table.stat().st_size > MAX_BYTES:
        raise UnclearError(f"{table.name} has over {MAX_BYTES:,} bytes, which is the limit")
    text = from_bytes(table.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if text is None:
        raise UnclearError(f"{table.name} is not text that we can read. Save it as CSV UTF-8")
    best: tuple[tuple[int, int], Rows, int] = (0, 0), [], 0
    for separator in ",;\t|":
        reader = csv.reader(
            io.StringIO(str(text), newline=None), delimiter=separator, skipinitialspace=True
        )
        try:
            # We write a ' before what a spreadsheet would take for a formula.
            rows = [
                (reader.line_num, [re.sub(r"^'(?=[-=+@\d])", "", tidy(cell)) for cell in row])
                for row in reader
            ]
        except csv.Error as error:
            raise UnclearError(f"{table.name}, line {reader.line_num}: {error}") from None
        width = max((len(row) for _, row in rows), default=0)
        rows = [(line, row + [""] * (width - len(row))) for line, row in rows]
        for column in range(min(width, 50) if width > 1 else 0):
            cells = {row[column] for _, row in rows if index.find(row[column])}
            # A column of row numbers may match photos that are numbered, so names count first.
            score = sum(not cell.isdigit() for cell in cells), len(cells)
            best = (score, rows, column) if score > best[0] else best
    if not best[1]:
        raise UnclearError(f"{table.name} needs a column of these photos' names, and one of labels")
    return best[1:]


def _choose_columns(
    table: Path, headings: list[str], rows: list[list[str]], photo: int
) -> tuple[int, int | None]:
    """Which columns hold the label and the split: by their headings, or else by what they hold."""
    values = {number: Counter(cells) for number, cells in enumerate(zip(*rows, strict=True))}
    values = {number: seen for number, seen in values.items() if number != photo and any(seen)}

    def headed(pattern: str) -> list[int]:
        return [one for one in values if headings and re.fullmatch(pattern, headings[one])]

    splits = [one for one in values if all(split_in(cell) for cell in values[one] if cell)]
    splits = splits or [one for one in headed(SPLIT_HEADING) if not max(values[one]).isdigit()]
    labels = [one for one in headed(LABEL_HEADING) if one not in splits]
    labels = labels or [one for one in values if one not in splits and len(values[one]) < len(rows)]
    labels = labels or [*values]
    if len(labels) != 1:
        found = ", ".join(repr(headings[one]) if headings else str(one + 1) for one in labels)
        raise UnclearError(
            f"{table.name} must have one column of labels, and these could be it: "
            f"{found or 'none'}. Put the heading `label` on the right one alone"
        )
    return labels[0], next((one for one in splits if one != labels[0]), None)


def _read_split(cell: str, where: str) -> str:
    is_valid = {"true": "validation", "false": "train"}  # as fastai's tables have it
    if split := is_valid.get(cell.lower()) or (split_in(cell) or [None])[0]:
        return split
    raise UnclearError(f"{where}: the split is {cell!r}, and must be train, val or test")
